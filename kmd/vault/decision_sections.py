"""Tell a decision record's sections by their headings. Search needs this, so it loads no parser."""

import re

_LONGEST = 2000  # characters that are read of a heading
_DECISION = (r"(?:the )?decisions?(?: outcomes?)?", r".*\b(?:decisions?|outcome|proposal|solution)")
_OPTIONS = r"\b(?:options?|alternatives?|pros and cons|rejected)\b"


def section_name(heading: str) -> str:
    """Return a heading in lower case, without its number or colon."""
    return re.sub(r"^[\W\d_]+|[\s:]+$", "", heading[:_LONGEST]).lower()


def decision_among(names: list[str]) -> int | None:
    """Return which of a record's sections gives the decision."""
    return next((n for form in _DECISION for n, name in enumerate(names) if re.fullmatch(form, name)), None)


def lists_options(name: str) -> bool:
    return bool(re.search(_OPTIONS, name))
