"""Write the text of a memory's page."""

import re
from typing import NamedTuple

from kmd.edit import pages
from kmd.text import yaml_editor
from kmd.text.terminal import clipped
from kmd.text.timestamps import stamp
from kmd.text.yaml_reader import read_yaml
from kmd.vault import lifecycle, markdown, memory
from kmd.vault.applies_to import written_globs
from kmd.vault.page import Page

_TITLE, _SUMMARY = 80, 300


class MemoryRequest(NamedTuple):
    """What to remember. Where the page exists, None leaves a field as it is."""

    text: str
    type: str | None = None
    scope: str | None = None
    confidence: float | None = None
    stale_at: float | None = None
    source: str | None = None
    applies_to: tuple[str, ...] = ()
    id: str | None = None


def new_page(wanted: MemoryRequest, fields: dict[str, str], now: float, literal: bool) -> bytes:
    """Write a new memory. `fields` holds more YAML, by key. `literal` disarms any Markdown in the text."""
    moment = yaml_editor.quoted(stamp(now))
    typed = wanted._replace(type=wanted.type or memory.FACT)
    values = (
        _title_and_summary(wanted.text, literal)
        | _options(typed)
        | fields
        | {"created": moment, "updated": moment}
    )
    lines = "".join(f"{key}: {written}\n" for key, written in values.items())
    return f"---\n{lines}---\n\n{_body(wanted.text, literal)}\n".encode()


def revised_page(content: bytes, page: Page, wanted: MemoryRequest, now: float, literal: bool) -> bytes:
    """Revise a memory's page, or return it unchanged if it already says all that is wanted."""
    own = written_globs(page)
    fresh = [glob for glob in wanted.applies_to if glob not in own]
    values = _options(
        wanted._replace(applies_to=(*own, *fresh) if fresh else (), id=page.text("id") or wanted.id)
    )
    if page.status == "archived":
        values["status"] = "active"
    revised = content
    if not says(page, wanted.text):
        values |= _title_and_summary(wanted.text, literal)
        *head, body = content.decode().split("\n", page.body_line - 1)
        revised = "\n".join([*head, _reworded(body, page, _body(wanted.text, literal))]).encode()
    for key, written in values.items():
        if read_yaml(written).value != page.fields.get(key):
            revised = pages.with_field(revised, key, written)
    if wanted.stale_at is None and lifecycle.is_stale(page, now):
        revised = pages.with_frontmatter(revised, lambda block: yaml_editor.without_key(block, "stale_after"))
    return content if revised == content else pages.touched(revised, now)


def says(page: Page, text: str) -> bool:
    """Whether the page holds this text as its memory, whatever has been added below it."""
    wanted = memory.normalised(text)
    if len(wanted) < _SUMMARY - 1 and wanted == memory.normalised(page.summary or page.title):
        return True
    return memory.normalised(page.body) in (wanted, memory.normalised(_body(text, literal=True)))


def _title_and_summary(text: str, literal: bool) -> dict[str, str]:
    if literal:  # Obsidian and kmd read links in properties too
        text = re.sub(r"(?<=\[)(?=\[)|(?<=\])(?=\()", " ", text)
    title = clipped(text.partition("\n")[0], _TITLE)
    return {"title": yaml_editor.quoted(title), "summary": yaml_editor.quoted(clipped(text, _SUMMARY))}


def _options(wanted: MemoryRequest) -> dict[str, str]:
    values = {
        "memory": wanted.type,
        "id": wanted.id and yaml_editor.quoted(wanted.id),
        "confidence": wanted.confidence is not None
        and f"{abs(wanted.confidence):.4f}".rstrip("0").rstrip("."),
        "stale_after": wanted.stale_at and yaml_editor.quoted(stamp(wanted.stale_at)),
        "applies_to": wanted.applies_to and yaml_editor.flow_list(list(wanted.applies_to)),
        "source": wanted.source and yaml_editor.quoted(wanted.source),
    }
    return {key: written for key, written in values.items() if written}


def _body(text: str, literal: bool) -> str:
    if not (literal or "<!--" in text or "%%" in text or markdown.scan(text).tags):
        return text
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def _reworded(body: str, page: Page, text: str) -> str:
    """Replace a body's old text with the new. All that is not known to be the old text stays below it."""
    newline = "\r\n" if "\r\n" in body else "\n"
    first, _, rest = body.strip().partition(newline * 2)
    is_old = [memory.normalised(part) == memory.normalised(page.summary) for part in (body, first)]
    kept = (
        "" if is_old[0] else rest if is_old[1] else body.strip() and f"## Earlier{newline * 2}{body.strip()}"
    )
    return newline + (newline * 2).join(filter(None, [text.replace("\n", newline), kept])) + newline
