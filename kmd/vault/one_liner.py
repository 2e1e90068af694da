"""A page in one line, for a model that has not asked for it."""

from kmd.system.paths import shortened

_TITLE, _SUMMARY, _PATH = 100, 240, 240


def card(title: str, summary: str, standing: str = "") -> str:
    """Join a title and a summary. A memory's title is the start of its summary, and is not said twice."""
    from kmd.text.terminal import clipped, one_line

    title, summary = (" ".join(text[: 4 * _SUMMARY].split()) for text in (title, summary))
    parts = [] if summary.startswith(title.removesuffix("…")) else [clipped(one_line(title), _TITLE)]
    parts += [clipped(one_line(summary), _SUMMARY)] if summary else []
    return (f"({standing}) " if standing else "") + " — ".join(parts)


def standing(status: str, memory: str | None, confidence: float | None) -> str:
    """Say what a reader must know to weigh the page."""
    marks = ["draft"] if status == "draft" else []
    if memory:
        marks += [memory] if confidence is None else [memory, f"confidence {confidence:g}"]
    return ", ".join(marks)


def short(file: str, folder: str) -> str:
    name = shortened(file, folder)
    if not name.isprintable():  # rare, and pretool feels every import
        from kmd.text.terminal import one_line

        name = one_line(name)
    return name if len(name) <= _PATH else f"…{name[-_PATH:]}"
