"""Read a decision record in a team's own form: that of Nygard, adr-tools, MADR or log4brains, or near it."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from kmd.text import words
from kmd.text.terminal import clipped_at_word
from kmd.vault import markdown
from kmd.vault.decision_sections import decision_among, lists_options, section_name
from kmd.vault.page import MARKDOWN, NAME, OPPOSITES, WIKILINK, Link, Page, as_text
from kmd.vault.prose import masked

UNKNOWN = "unknown"

# In the order of a record's life, so that of a history of statuses the latest stage counts.
_STATUSES = {
    "draft": "draft|proposed|proposal|pending|on hold|deferred|postponed|wip|in progress|rfc|open|"
    "review|(?:in|under) (?:review|discussion|consideration)",
    "active": "accepted|approved|adopted|agreed|decided|active|implemented|done|completed?|final|"
    "amended|in force",
    "rejected": "rejected|declined|withdrawn|abandoned|cancell?ed|not accepted",
    "deprecated": "deprecated|obsoleted?|retired|archived|outdated|reverted",
    "superseded": "super[sc]ee?ded|replaced",
}
_PARTLY = r"(?i)\b(?:partly|partially|partial|in part|parts? of)\b"
_MOST_SUMMARY, _MOST_OPTION = 240, 80
_MOST_READ, _LONGEST_LINE = 1 << 20, 2000  # characters

_LABELLED = r"(?i)[\W_]*+(?:(?:adr|decision|current) )?{}[*_`\s]*+[:|][*_\s]*+(.*)"
_LABELLED_LATER = r"(?i)[^:|]*+:.*?[|·•][*_\s]*+{}[*_\s]*+:[*_\s]*+([^|·•]*)"  # `Date: … | Status: …`
_CLAUSE_END = r"[,;(→\u2013\u2014]|->|\. | - |\b(?:but|and|then|now|later)\b"
_LINK = r"\[([^\[\]]*+)\](?:\(<?([^\s)>]*+)[^)]*+\)|\[[^\]]*+\])"
_REFERENCE = rf"""(?ix) (?:[\s*_`:,&]|and\b)*+
    (?: \[\[(?P<name>[^\]|\#]++)[^\]]*+\]\] | (?P<link>{_LINK}) | (?P<file>[\w./-]+\.md)
      | \[?(?P<number>(?:adr[\s\#_-]*+|\#)?\d++(?!-\d\d-))[\w-]*+\]? )"""
_STATEMENT = r"(?i)\b(?:(?:super[sc]ee?ded|replaced)[ _-]by|(super[sc]ee?des|replaces))\b"
_SUBJECT = r"(?i)(?:note\W*+)?this(?: adr| decision| record| document)*+(?: is| was| has been| now)*+ "
_CHOSEN = r"(?i)^(?:the )?chosen(?: option)?(?::| is\b:?)\s*+(?:\d++\. (?=\w))?"
_OPTION = r"\b[Oo]ption ([A-Z]|\d++(?:\.\d++)?+)\b"
_LINK_SECTIONS = ("", "status", "metadata", "links", "more information", "references", "notes", "related")


class Line(NamedTuple):
    number: int
    text: str
    section: str  # the heading above it, in lower case. Empty under the title.
    level: int  # of the heading that the line is, or 0


class Stated(NamedTuple):
    """A value in a record's body, and where it starts."""

    line: int
    column: int
    text: str


def as_record(page: Page) -> Page:
    """Fill in a library page's status, date, decision and supersession from its text."""
    lines = prose_lines(page)
    fields = {str(key).lower().replace("-", "_").replace(" ", "_"): it for key, it in page.fields.items()}
    said = [text] if (text := _field_text(fields.get("status"))) else [it.text for it in stated_status(lines)]
    status, is_partly_superseded = _status(said)
    supersession = list(dict.fromkeys(_supersession(fields, said, lines)))
    if any(link.field == "superseded_by" for link in supersession):
        status = "superseded"
    summary = page.summary or _decision(lines)
    if is_partly_superseded and status != "superseded":
        summary = f"(Partly superseded.) {summary}".strip()
    date = re.search(r"\d{4}-\d\d-\d\d", "".join(it.text for it in labelled(lines, "date")))
    return page._replace(
        status=status,
        summary=summary,
        updated=page.updated or (date[0] if date else ""),
        links=[link for link in page.links if not (link.field in OPPOSITES and _is_blank(link.target))],
        supersession=supersession,
    )


def number_of(name: str) -> int | None:
    """Read the number that starts a record's file name, or a reference such as `ADR-0007`."""
    found = re.match(r"(?i)(?:adr|#)?[\s#_-]*+([0-9]{1,9})\b(?!-\d\d-\d\d)", name.replace("_", "-"))
    return int(found[1]) if found else None


def prose_lines(page: Page) -> list[Line]:
    """List the body's lines, with those in code blocks and comments emptied."""
    headings = {heading.line: heading for heading in page.headings}
    title = next((it for it in page.headings if it.level == 1), None)
    lines, section = [], ""
    for number, text in enumerate(_prose_or_nothing(page.body[:_MOST_READ]), page.body_line):
        heading = headings.get(number)
        if heading and ":" in heading.text and not text.lstrip().startswith("#"):
            heading = None  # fields above a `---`, which is frontmatter that lacks its first line
        if heading and heading is not title and not (heading.text == page.title and not section):
            section = section_name(heading.text)
        text = re.sub(r"<!--.*?-->", "", text[:_LONGEST_LINE]).rstrip() if text else ""
        lines.append(Line(number, text, section, heading.level if heading else 0))
    return lines


def stated_status(lines: list[Line]) -> list[Stated]:
    """Find the status in a record's body: on a line with a label, in a table, or as a section's lines."""
    if found := labelled(lines, "status"):
        return found
    section = (line for line in lines if line.section in ("status", "current status") and not line.level)
    return [Stated(line.number, 0, line.text) for line in section if any(map(str.isalnum, line.text))]


def labelled(lines: list[Line], label: str) -> list[Stated]:
    """Find the value of `Label: value`, or of a table's row or column, above the record's first section."""
    for position, line in enumerate(lines):
        if line.section not in ("", "metadata", "status") and not line.section.startswith(f"{label}:"):
            continue
        cells = [cell.strip("*_ ").lower() for cell in line.text.split("|")]
        rule, row = (*(it.text for it in lines[position + 1 : position + 3]), "", "")[:2]
        is_header = label in cells[1:] and re.fullmatch(r"[\s|:-]+", rule)
        values = row.split("|")
        if is_header and len(values) == len(cells) and not _stage(cells[cells.index(label) + 1 :][:1]):
            at = cells.index(label)
            start = len("|".join(values[:at])) + 1 + len(values[at]) - len(values[at].lstrip())
            return [Stated(line.number + 2, start, values[at].strip())]
        for form in (_LABELLED, _LABELLED_LATER):
            if (found := re.match(form.format(label), line.text)) and (value := found[1].rstrip("| ")):
                return [Stated(line.number, found.start(1), value)]
        is_alone = (
            not line.level and line.text.strip("*_: ").lower() == label and "status" not in line.section
        )
        if is_alone and (below := next((it for it in lines[position + 1 : position + 3] if it.text), None)):
            return [] if below.level else [Stated(below.number, 0, below.text)]
    return []


def plain(text: str) -> str:
    """Drop the markup of links and emphasis."""
    text = re.sub(rf"!{_LINK}|~~.*?~~", "", text)
    return " ".join(
        re.sub(r"\*\*|__|(?<!\w)\*(?=\w)|(?<=\w)\*(?!\w)", "", re.sub(_LINK, r"\1", text)).split()
    )


def _prose_or_nothing(body: str) -> Iterator[str]:
    """Yield each line, or nothing in the place of one that lies in a code block or a comment."""
    visible, end = masked(body), -1
    for line in body.split("\n"):
        start, end = end + 1, end + 1 + len(line.encode())
        is_span = line[:1] == "`" and line[:3] != "```" and visible[end : end + 1] in b"\n"
        yield line if is_span or visible[start:end].strip(b"\0\1\2\3 \t") else ""


def _field_text(value: object) -> str:
    """Return a field's text. A template's `{proposed}` or `[proposed]`, left as it was, is valid YAML too."""
    if isinstance(value, list | dict):
        return ", ".join(_field_text(item) for item in value if isinstance(item, str | list))
    return as_text(value)[:_LONGEST_LINE]


def _stage(clauses: list[str], tail: str = r"\b") -> str | None:
    """Return the latest stage that one of the clauses starts with."""
    for status, names in reversed(_STATUSES.items()):
        if any(re.match(rf"(?i)[\W\d_]*+(?:{names}){tail}", clause) for clause in clauses):
            return status
    return None


def _status(said: list[str]) -> tuple[str, bool]:
    """Return the status, and whether only a part of the record is superseded."""
    clauses = [it for text in said for it in re.split(_CLAUSE_END, plain(text).replace("_", " "))]
    clauses = [clause for clause in clauses if any(map(str.isalpha, clause))]
    if not clauses or sum(bool(_stage([it])) for it in re.split(r"[|/]| or ", plain(said[0]))) > 1:
        return UNKNOWN, False  # nothing, or a template's list of choices
    partial = [
        it for it in clauses if re.search(_PARTLY, it) and re.search(_STATUSES["superseded"], it.lower())
    ]
    whole = [clause for clause in clauses if clause not in partial]
    # A later clause may be prose, such as "Rejected options are below".
    later = _stage(whole[1:], r"(?:\W*+$|\W++(?:by|on|in|as|since)\b|\W++\d)")
    stages = [it for it in (_stage(whole[:1]), later, "active" if partial else None) if it]
    return max(stages, key=list(_STATUSES).index, default=UNKNOWN), bool(partial)


def _supersession(fields: dict[str, Any], said: list[str], lines: list[Line]) -> Iterator[Link]:
    for key in OPPOSITES:
        yield from _references(_field_text(fields.get(key)), key, is_status=True)
    for text in said:
        for statement in re.finditer(_STATEMENT, text):
            clause = re.split(_CLAUSE_END, text[: statement.start()])[-1]
            if not any(map(str.isalpha, re.sub(rf"~~.*?~~|{_SUBJECT[4:]}", "", clause.lower()))):
                yield from _stated(statement, is_status=True)
    for line in lines:
        text = line.text.lstrip(" \t>*_-+")
        subject = re.match(_SUBJECT, text)
        found = re.compile(_STATEMENT).match(text, subject.end() if subject else 0)
        if found and (subject or line.section.partition(" decisions")[0] in _LINK_SECTIONS):
            yield from _stated(found, is_status=False)


def _stated(statement: re.Match[str], is_status: bool) -> list[Link]:
    key = "supersedes" if statement[1] else "superseded_by"
    return _references(statement.string[statement.end() :], key, is_status)


def _references(text: str, key: str, is_status: bool) -> list[Link]:
    """Read the records that a text starts by naming. There are none if it is about only a part of them."""
    links, end = [], 0
    while found := re.compile(_REFERENCE).match(text, end):
        end = found.end()
        target = markdown.link_to(found[4] or found["file"] or "")
        if found["name"]:
            links.append(Link(found["name"].strip(), "", 0, WIKILINK, key))
        elif target and target.target:
            links.append(Link(target.target, "", 0, MARKDOWN, key))
        elif re.match(
            r"(?i)\d|#|adr\W*\d" if is_status else r"(?i)0\d|adr\W*\d",
            name := found["number"] or found[3] or "",
        ):
            links.append(Link(name, "", 0, NAME, key))
    rest = re.split(r"[.;]\s|\.\W*$", text[end:])[0]
    return [] if re.search(_PARTLY, rest) or re.match(r"(?i)\W*(?:s\b|section|§)", rest) else links


def _is_blank(reference: str) -> bool:
    return reference.lower() in ("n/a", "na", "none", "-", "—", "tbd", "false")


def _decision(lines: list[Line]) -> str:
    """Return the start of the section that gives the decision."""
    headings = [line for line in lines if line.level and line.section]
    if (place := decision_among([heading.section for heading in headings])) is None:
        return clipped_at_word(plain("".join(it.text for it in labelled(lines, "decision"))), _MOST_SUMMARY)
    heading, text, in_list, after_gap = headings[place], "", False, False
    for line in lines[heading.number - lines[0].number + 1 :]:
        is_enough = len(text) > 80 and not text.endswith(":")
        if (line.level and (text or line.level <= heading.level)) or (is_enough and not line.text):
            break
        if line.level or line.text.lstrip().startswith("|") or not any(map(str.isalnum, plain(line.text))):
            after_gap = True
            continue
        is_item = bool(re.match(r"[ >]*+[-*+] ", line.text))
        if (in_list if is_item else after_gap) and re.search(r'[\w`)"]$', plain(text)):
            text += ";"  # with no full stop, an item or a paragraph would run into the next
        text = f"{text} {re.sub(r'^[ >]*+(?:[-*+] )?', '', line.text)}"
        in_list, after_gap = in_list or is_item, False
        if len(text) > _LONGEST_LINE:
            break
    return clipped_at_word(_with_options_named(re.sub(_CHOSEN, "", plain(text)), lines), _MOST_SUMMARY)


def _with_options_named(text: str, lines: list[Line]) -> str:
    """Say what an "Option 5" is, unless the text does."""
    said = set(words.split(text[:_MOST_SUMMARY]))

    def named(option: re.Match[str]) -> str:
        name = _option_name(option[1], lines)
        own = set(words.split(name))
        is_said = 2 * len(own & said) >= len(own) or text.startswith(" (", option.end())
        return option[0] if is_said else f"{option[0]} ({name})"

    return re.sub(_OPTION, named, text, count=3)


def _option_name(label: str, lines: list[Line]) -> str:
    """Return what a heading, or else an item of a list, calls an option. Empty if two share its label."""
    label = re.escape(label)
    worded = rf"(?i:option) {label}(?!\w|\.\w)[*\s]*+[-:.)\u2013\u2014]?[*\s]*+"
    headings, items = set(), set()
    for line in lines:
        among_options = lists_options(line.section) and "rejected" not in line.section
        if line.level and (found := re.match(rf"#++ \**+(?:{worded}|{label}\. )(.+)", line.text)):
            headings.add(found[1])
        elif among_options and (found := re.match(rf"(?: *+[-*+] \**+{worded}|{label}\. )(.+)", line.text)):
            items.add(found[1])
    if len(headings) > 1 or len(items) > 1 or not (headings or items):
        return ""
    name = (headings or items).pop()
    first_sentence = re.split(r"\. (?=[A-Z])| \u2014 ", plain(name))[0]
    return clipped_at_word(first_sentence.rstrip(".:"), _MOST_OPTION)
