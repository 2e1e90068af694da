"""Write decision records in a team's own folder, numbering and form, all learnt from those that it has."""

import posixpath
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from urllib.parse import quote

from kmd.edit import pages
from kmd.errors import KmdError
from kmd.index.pages import decision_records
from kmd.index.snapshot import Snapshot
from kmd.system.paths import openable, relative
from kmd.text import yaml_editor
from kmd.text.timestamps import stamp
from kmd.vault import decisions, paths
from kmd.vault.decision_sections import decision_among, section_name
from kmd.vault.frontmatter import read_frontmatter
from kmd.vault.page import Page

_SAMPLE = 7  # of the newest records, which show the form
_PREFIX = r"(?:[a-z]+[-_])?adr[-_](?:[a-z]+[-_])?|[a-z]{2,5}[-_ ]?"  # `ACME-ADR-Web-`, `adr`, `RFC-`
_NUMBERED = rf"(?i)((?:{_PREFIX})??)(\d{{4}}-\d\d-\d\d|\d{{1,9}})([-_ .]+|$)"
_SITE_KEYS = ("parent", "layout", "type", "kind")  # alike on every record, unlike `deciders`


def team_records(snapshot: Snapshot, scope: str, folder: str | None) -> list[Page]:
    """List the records in a folder or, given none, where the scope has most. Empty if those are kmd's own."""
    by_folder = defaultdict(list)
    for id, path, own in decision_records(snapshot):
        if folder is not None or own in (scope, None):
            by_folder[paths.folder_of(path)].append(id)
    if folder is None:
        folder = max(sorted(by_folder), key=lambda each: len(by_folder[each]), default="")
    records = [snapshot.page(id) for id in by_folder[folder]]
    if not all(record.library for record in records):
        return []
    return sorted(records, key=lambda it: (decisions.number_of(paths.slug_of(it.path)) or 0, it.path))


def next_path(snapshot: Snapshot, records: list[Page], title: str) -> str:
    """Name a new record as the newest is named, with the next number or today's date."""
    newest, slug = records[-1].path, pages.slugify(title)
    folder, extension = paths.folder_of(newest), posixpath.splitext(newest)[1]
    for record in records:
        if slug in (_unnumbered(paths.slug_of(record.path)), _unnumbered(record.title)):
            file = openable(snapshot.config.root, record.path)
            raise KmdError(f"{file} already exists; edit it, or choose another title")
    form = re.match(_NUMBERED, name := paths.slug_of(newest))
    if not form:
        return posixpath.join(folder, slug + extension)
    prefix, number, separator = form.groups()
    if re.fullmatch(r"\d{8}|.*-.*", number):
        number = stamp(time.time())[:10].replace("-", "-" if "-" in number else "")
    else:
        # A file that is no record, such as one that is not indexed, holds its number all the same.
        names = (
            paths.slug_of(it)
            for it in snapshot.files(folder and f"{folder}/")
            if paths.folder_of(it) == folder
        )
        taken = [found[2] for it in names if (found := re.match(_NUMBERED, it)) and found[1] == prefix]
        number = str(max(int(it) for it in taken if len(it) < 8) + 1).zfill(len(number))
    slug = slug.replace("-", "_") if separator == "_" and "-" not in name[form.end() :] else slug
    return posixpath.join(folder, f"{prefix}{number}{separator}{slug if separator else ''}{extension}")


def new_text(records: list[Page], path: str, title: str, decision: str, body: str | None) -> str:
    """Write a proposal with the fields and the sections that most of the newest records have."""
    sample = records[-_SAMPLE:]
    model = max(reversed(sample), key=lambda page: sum(_shape(page) == _shape(it) for it in sample))
    values = {"status": _in_case_of(model, "proposed"), "date": stamp(time.time())[:10]}
    title = _numbered_title(model, path, title)
    lines, key = decisions.prose_lines(model), _status_key(model)
    fields = dict(_fields(model, sample, path, values | {"title": title}))
    labels = [it for label in values for it in _labelled_line(lines, label, values[label])]
    sections = _common_sections(sample)
    if not (key or any(values["status"] in it for it in labels)):
        if decisions.stated_status(lines) or not fields:
            labels.append(f"## Status\n\n{values['status']}")
        else:
            fields["status"] = values["status"]
    block = "".join(f"{key}: {value}".rstrip() + "\n" for key, value in fields.items())
    has_h1 = "title" not in fields or any(heading.level == 1 for heading in model.headings)
    is_list = all(it[0] in "-*" and it[1] == " " for it in labels)
    parts = [
        f"---\n{block}---" if fields else "",
        pages.from_template("# {{title}}", title, 0, {}) if has_h1 else "",
        ("\n" if is_list else "\n\n").join(labels),
    ]
    if body is None or decision:
        at = decision_among(list(map(section_name, sections)))
        at, sections = (len(sections), [*sections, "Decision"]) if at is None else (at, sections)
        texts = [f"## {name}\n\n{decision}" if n == at else f"## {name}" for n, name in enumerate(sections)]
        parts += texts if body is None else [texts[at]]
    parts.append(re.sub(r"\A\ufeff?\s*+(?:# .*)?", "", (body or "").replace("\r\n", "\n")))
    return "\n\n".join(filter(None, (part.strip("\n") for part in parts))) + "\n"


def with_successor(root: str, page: Page, content: bytes, successor: Page) -> bytes:
    """Make a record's status say what supersedes it, where and as the record gives its status."""
    status = f"{_in_case_of(page, 'superseded')} by {_link(root, page, successor)}"
    key, stated = _status_key(page), decisions.stated_status(decisions.prose_lines(page))
    front = read_frontmatter(content.decode().removeprefix("\ufeff"))
    if page.references("superseded_by"):
        return _with_statement(page, content, status)
    if front.document.value and (key or not stated):
        return pages.with_field(content, key or "status", yaml_editor.quoted(status))
    if key or not stated:  # a line counts over frontmatter that kmd cannot edit
        return _with_statement(page, content, status)
    lines = _lines(content)
    line, column, text = stated[0]
    # Of a line that says more than its status, the rest is history, and stays.
    is_bare = len(decisions.plain(text).split()) < 3 and lines[line - 1][column:].startswith(text)
    if not is_bare:
        return _with_statement(page, content, status)
    lines[line - 1] = _in_place_of(stated[0], lines[line - 1], status)
    return "".join(lines).encode()


def with_predecessor(root: str, page: Page, content: bytes, predecessor: Page) -> bytes:
    return _with_statement(page, content, f"supersedes {_link(root, page, predecessor)}")


def _with_statement(page: Page, content: bytes, statement: str) -> bytes:
    """Add a line below a record's status, or else below its title."""
    lines, stated = _lines(content), decisions.stated_status(decisions.prose_lines(page))
    end = "\r\n" if b"\r\n" in content else "\n"
    title = next((it.line for it in page.headings if it.text == page.title), page.body_line - 1)
    after = stated[-1].line if stated else title
    bullet = re.match(r"[-*+] ", lines[after - 1]) if stated else None
    while not bullet and after and after < len(lines) and re.match(r"[^\s#]", lines[after]):
        after += 1  # past the rest of a paragraph or a table, or a title's underline
    added = f"{bullet[0] if bullet else end}{statement[0].upper()}{statement[1:]}{end}"
    before, rest = "".join(lines[:after]), "".join(lines[after:])
    gap = end if not bullet and rest[:1].strip() else ""
    return (before + ("" if before.endswith("\n") else end) + added + gap + rest).encode()


def _unnumbered(name: str) -> str:
    """Return a name's slug, less its number."""
    rest = re.sub(rf"(?i)\A{_NUMBERED[4:]}", "", name)
    return pages.slugify(rest) if any(map(str.isalnum, rest)) else ""


def _lines(content: bytes) -> list[str]:
    return re.split(r"(?<=\n)|(?<=\r)(?!\n)", content.decode())


def _link(root: str, page: Page, other: Page) -> str:
    label = re.sub(r"[\[\]|\\<`]", "", " ".join(other.title.split()))
    return f"[{label}]({quote(relative(f'{root}/{other.path}', f'{root}/{paths.folder_of(page.path)}'))})"


def _in_place_of(stated: decisions.Stated, line: str, value: str) -> str:
    """Put a new value in a line, closing any emphasis that opens before the old one."""
    text = stated.text
    closer = "" if text[0] in "*_" else text[len(text.rstrip("*_")) :]
    return line[: stated.column] + value + closer + line[stated.column + len(text) :]


def _status_key(page: Page) -> str | None:
    return next((key for key in page.fields if str(key).lower() == "status"), None)


def _in_case_of(page: Page, word: str) -> str:
    stated = decisions.stated_status(decisions.prose_lines(page))
    written = page.text(_status_key(page) or "") or "".join(it.text for it in stated)
    return word.capitalize() if next(filter(str.isalpha, written), "").isupper() else word


def _shape(page: Page) -> tuple[bool, bool]:
    return bool(_status_key(page)), bool(decisions.labelled(decisions.prose_lines(page), "status"))


def _numbered_title(model: Page, path: str, title: str) -> str:
    """Start a title with its record's number, if the model's does."""
    old, new = (re.match(_NUMBERED, paths.slug_of(it)) for it in (model.path, path))
    form = re.match(r"(?i)((?:adr\W{0,2})?)(\d{1,7})(\W{1,3})(?=\w)", model.title)
    if not (form and old and new and old[2].isdigit() and int(form[2]) == int(old[2]) and new[2].isdigit()):
        return title
    return f"{form[1]}{str(int(new[2])).zfill(len(form[2]))}{form[3]}{title}"


def _fields(model: Page, sample: list[Page], path: str, values: dict[str, str]) -> Iterator[tuple[str, str]]:
    own, new = (decisions.number_of(paths.slug_of(it)) for it in (model.path, path))
    for key in (key for key in model.fields if re.fullmatch(r"[\w-]+", str(key))):
        if value := values.get(key.lower()):
            yield key, yaml_editor.scalar(value) if key.lower() == "title" else value
        elif key in _SITE_KEYS and model.text(key):
            yield key, yaml_editor.scalar(model.text(key))
        elif model.text(key) == str(own):
            yield key, str(new)
        elif 2 * sum(key in page.fields for page in sample) > len(sample):
            yield key, ""


def _labelled_line(lines: list[decisions.Line], label: str, value: str) -> Iterator[str]:
    """Yield the model's line for a label, such as `- Date: …`, with a new value. A table is not copied."""
    for stated in decisions.labelled(lines, label):
        line = lines[stated.line - lines[0].number].text
        is_bare = not re.search("[|·•]", line) and len(decisions.plain(stated.text).split()) < 3
        bullet = line[:2] if line[:2] in ("- ", "* ") else ""
        yield _in_place_of(stated, line, value) if is_bare else f"{bullet}{label.capitalize()}: {value}"


def _common_sections(sample: list[Page]) -> list[str]:
    outlines = [[it.text for it in page.headings if it.level == 2] for page in sample]
    counts = Counter(name for outline in outlines for name in set(outline))
    common = [name for name, count in counts.items() if 2 * count > len(sample)]
    fullest = max(reversed(outlines), key=lambda outline: len({*outline} & {*common}))
    return [it for it in dict.fromkeys(fullest) if it in common and not section_name(it).startswith("status")]
