"""Parse a file's bytes into a `Page`. A broken page is a result, never an exception."""

import os
import re
from codecs import BOM_UTF8
from typing import Any

from kmd.vault import instructions, markdown, paths
from kmd.vault.frontmatter import property_links, read_frontmatter
from kmd.vault.page import Flaw, Listed, Page, as_text, as_texts

MAX_PAGE_BYTES = 16 << 20

_BOM = "\ufeff"
# What may stand above a title: comments, MDX's imports, a logo, badges, tags and a site's directives.
_NOT_PROSE = r"""(?msx) <!--.*?--> | %%.*?%% | \{[/%{].*?[/%}]\} | ^(?:import|export)\ .*?(?:\n\n|\Z)
    | <(p|div|a|table|head)\b.*?</\1> | <[^<>]*+> | &\w++; | \[?!\[[^\n]*+ | ^\[[^\]\n]*+\]:[^\n]*+
    | \#[\w/-]++"""
_LONGEST_PREAMBLE = 5000
_SECTIONS = ("status", "context", "decision", "summary")
# A file can become a symlink or a pipe between the walk and the read.
_OPEN_FLAGS = sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))


def read_bytes(root: str, path: str) -> bytes:
    """Read a page, up to one byte more than the limit. Symlinks are not followed."""
    descriptor = os.open(f"{root}/{path}", os.O_RDONLY | _OPEN_FLAGS)
    try:
        return os.read(descriptor, min(os.fstat(descriptor).st_size, MAX_PAGE_BYTES) + 1)
    finally:
        os.close(descriptor)


def parse_page(path: str, content: bytes, in_library: bool = False, listed: Listed | None = None) -> Page:
    """Parse a page. `in_library` says that a library glob matches the path."""
    if len(content) > MAX_PAGE_BYTES:
        flaw = Flaw("page-too-large", 1, "the page is over the limit of 16 MiB; split it")
        return unparsed_page(path, in_library, flaw)
    text, flaws = _decode(content)
    front = read_frontmatter(text)
    library = in_library and not (paths.in_domain(path) and as_text(front.document.value.get("kind")))
    listed_kind = listed.kind if listed else ""
    if library and (front.flaw or not front.body_start):
        from kmd.vault.library_frontmatter import read_library_frontmatter

        front = read_library_frontmatter(text, front, listed_kind or kind_by_path(path))
    fields = front.document.value
    if front.flaw:
        # A primer needs no frontmatter, so it loses nothing by having it in the wrong place.
        is_harmless = front.flaw.rule == "frontmatter-position" and paths.is_primer(path)
        flaws.append(front.flaw._replace(rule="frontmatter-unread") if is_harmless else front.flaw)
    if not library and flaws and flaws[0].rule != "frontmatter-unread":
        return unparsed_page(path, library, flaws[0])

    head, body = text[: front.body_start], text[front.body_start :]
    body_line = head.count("\n") + 1
    mark = len(BOM_UTF8) if content.startswith(BOM_UTF8) else 0
    scanned = markdown.scan(body, body_line, mark + len(head.encode()), library=library)
    if line := markdown.conflict_line(body, scanned, body_line):
        flaws.append(Flaw("conflict-markers", line, "git conflict markers; finish the merge"))

    title, kind, summary, updated = map(as_text, map(fields.get, ("title", "kind", "summary", "updated")))
    if not (kind or library) and paths.is_notes_path(path):
        kind = "note"
    # In a repository's docs, `#12-style` is about an issue.
    in_text = [tag for tag in scanned.tags if not (tag[0].isdigit() and paths.is_outside(path))]
    page = Page(
        path=path,
        library=library,
        parsed=True,
        title=title,
        kind=kind,
        status=as_text(fields.get("status")) or ("active" if library or kind == "note" else "draft"),
        summary=summary,
        tags=list(dict.fromkeys(listed_tags(fields) + in_text)),
        aliases=as_texts(fields.get("aliases")),
        updated=updated,
        fields=fields,
        lines={str(place[0]): line for place, line in front.document.lines.items() if len(place) == 1},
        links=[*property_links(front.document), *scanned.links],
        headings=scanned.headings,
        anchors=scanned.anchors,
        tasks=markdown.tasks(body, scanned, body_line) if kind == "story" else [],
        flaws=flaws,
        body_line=body_line,
        body=body.replace("\r", ""),
        scope=paths.scope_of(path),
        supersession=[],
    )
    return _as_library_page(page._replace(kind=listed_kind or kind)) if library else page


def _as_library_page(page: Page) -> Page:
    """Fill in what other tools say in other ways."""
    generated = page.fields.get("generated")
    dates = [page.updated, page.text("modified"), page.text("timestamp"), page.text("date")]
    dates.append(as_text(generated.get("at")) if isinstance(generated, dict) else "")
    page = page._replace(
        kind=page.kind or kind_by_path(page.path) or page.text("type") or "doc",
        summary=page.summary or page.text("description"),
        updated=next(filter(None, dates), ""),
        flaws=page.flaws[:1],
    )
    page = page._replace(title=page.title or _heading_title(page) or paths.slug_of(page.path))
    if page.is_decision:
        from kmd.vault.decisions import as_record

        return as_record(page)
    return page


def _heading_title(page: Page) -> str:
    """Return the H1 that opens a page. A decision record's may come below its fields, or be an H2."""
    first = next((it for it in page.headings if it.level == 1), None)
    if page.is_decision and first:
        return without_wikilinks(first.text)
    if not page.headings or not (page.is_decision or page.headings[0] is first):
        return ""
    first = page.headings[0]
    above = "\n".join(page.body.split("\n", first.line - page.body_line)[:-1])
    if len(above) > _LONGEST_PREAMBLE or (first.level > 1 and first.text.lower().startswith(_SECTIONS)):
        return ""
    has_prose = above.strip() and re.search(r"\w", re.sub(_NOT_PROSE, "", above))
    return "" if has_prose else without_wikilinks(first.text)


def without_wikilinks(text: str) -> str:
    """Put in each wikilink's place the words that it shows."""
    return re.sub(r"\[\[(?:[^\[\]|]*+\|)?([^\[\]]*+)\]\]", r"\1", text) if "[[" in text else text


def kind_by_path(path: str) -> str:
    """Return the kind that a library page has by where it lies, if any."""
    if instructions.form_of(path):
        return instructions.KIND
    return "adr" if paths.is_decision_record(path) else ""


def unparsed_page(path: str, library: bool, flaw: Flaw) -> Page:
    scope = paths.scope_of(path)
    return Page(
        path, library, False, "", "", "", "", [], [], "", {}, {}, [], [], [], [], [flaw], 1, "", scope, []
    )


def listed_tags(fields: dict[str, Any]) -> list[str]:
    written = fields.get("tags")
    tags = as_texts(re.split(r",|\s(?=#)", written) if isinstance(written, str) else written)
    return [bare for tag in tags if (bare := tag.removeprefix("#"))]


def _decode(content: bytes) -> tuple[str, list[Flaw]]:
    flaws = []
    try:
        text = content.decode()
    except UnicodeDecodeError as error:
        text = content.decode(errors="replace")
        line = content.count(b"\n", 0, error.start) + 1
        flaws.append(Flaw("not-utf8", line, "the file is not UTF-8; save it as UTF-8"))
    if "\r" in text:
        text = re.sub(r"\r(?!\n)", "\n", text)
    return text.removeprefix(_BOM), flaws
