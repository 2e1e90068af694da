"""What a page names in the code: paths, `applies_to` entries, make targets, scripts and identifiers."""

import posixpath
import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import count, repeat
from typing import NamedTuple

from kmd.vault import instructions, memory, paths
from kmd.vault.applies_to import applies_to, leaves_root, written_globs
from kmd.vault.page import MARKDOWN, Page
from kmd.vault.prose import CODE, masked

PATH, GLOB, TARGET, SCRIPT, IDENTIFIER = "path", "glob", "target", "script", "identifier"

_RECORD_KINDS = ("plan", "story", "src")
_RECORD_NAMES = re.compile(
    r"""(?ix) (?:^|[/_.\s-]) (?: change-?logs? | changesets? | release[-_\s]?notes | releases | plans?
        | roadmaps? | rfcs? | proposals? | archived? | post-?mortems? | blog | migrations? | migrating
        | upgrad(?:e|ing) | \d{4}-\d\d-\d\d ) (?=[/_.\s-]) | (?:^|/) (?:history|news|changes) \.md$"""
)
# The title of a list of changes, or of one release's notes. "Migrations" or "Plans" may be a feature's.
_RECORD_TITLES = re.compile(
    r"""(?ix) \b(?: change\ ?(?:log|register) | release\ notes | (?:breaking|api)\ changes | what's\ new )\b
        | ^\W* v\d+\.\d"""
)
# A line with one of these speaks of what was.
_NO_CLAIM = re.compile(
    r"""(?ix) (?: ^\W* | \b(?:was|were|been|we)\ ) (?: (?:re)?moved | renamed | deleted | replaced ) \b
        | \b(?: (?<!is\ )(?<!are\ ) (?:moved|renamed)\ (?:from|to) | formerly | previously | no\ longer
              | used\ to\ (?:be|live) )\b"""
)
# What must not be added is not meant to be there.
_BANNED = re.compile(
    r"(?i)\b(?:don't|do\snot|never)\s(?:add|store|create|(?:re)?introduce)\b(?:[^.;:\x01]|e\.g\.)*\x01?$"
)
_NEGATED = re.compile(
    r"(?i)\b(?:not|no|never|instead of|rather than|the old|the former)(?: use| the)?[ *_]*$"
)
_PATH = re.compile(r"(?<![^\s\"'(=*])((?:[\w.@+\[\]-]++/)*+[\w.@+\[\]-]*+)(?=[:#]|[,;!?)\"'*]*+(?:\s|$))")
_FILE_NAME = re.compile(r"\w\.[A-Za-z]\w{0,9}$")
_COMMAND = re.compile(
    r"""(?x) (?:^|&&|;) [\s$>]*+ (?:\w++=\S*+\s++)*+
        (?P<command> make (?:\ -[js]\d*+)*+ \ (?P<target>\w[\w./-]*+)(?!=)
          | (?:npm\ run|(?:pnpm|yarn|bun)(?:\ run)?) \ (?P<script>\w[\w:.-]*+) )"""
)
_NAME = re.compile(r"(?a)@?(?:\w++(?:\.|::|#|->))*+([A-Za-z_]\w{2,}+)(\(.*\))?")
_COMPOUND = re.compile(r"[a-z\d][A-Z]|[A-Za-z\d]_[A-Za-z\d]|[A-Z]{2}[a-z]")
_NAMING_STYLE = re.compile(r"(?i)(?:upper|lower|screaming)?_?(?:camel|pascal|snake)_?case")
_LONGEST, _LONGEST_LINE = 300, 10_000
_SAME_LINE = 0.8  # of its words
_MOST_WORDS = 200


class Reference(NamedTuple):
    kind: str
    text: str  # as written
    name: str  # what to look for: a path, a glob, a target, a script or one word
    line: int
    start: int = -1  # of a path in the body, in bytes from the start of its line


def is_about_code(page: Page) -> bool:
    """Whether the page's job is to describe this code, so that its identifiers count too."""
    return page.is_instructions or bool(applies_to(page))


def own_globs(page: Page) -> list[str]:
    """Return a page's `applies_to`, else those of a rule file's globs that name a place."""
    if (written := written_globs(page)) or not (
        form := page.is_instructions and instructions.form_of(page.path)
    ):
        return written
    return [glob for glob in instructions.rule_globs(page, form) if "/" in glob]


def references(page: Page, texts: Collection[str] | None = None) -> list[Reference]:
    """List what a page claims to be there, in order. A record of the past claims nothing.

    With `texts`, lines of the body that hold none of them may be passed over.
    """
    found = [
        Reference(GLOB, glob, glob, line)
        for glob, line in _globs(page)
        if glob[0] != "!" and not leaves_root(glob)
    ]
    if not _is_record(page):
        is_strict = is_about_code(page)
        found += (each for each in _in_body(page, texts) if is_strict or each.kind != IDENTIFIER)
    return sorted(found, key=lambda each: each.line)


def _globs(page: Page) -> Iterator[tuple[str, int]]:
    """Pair each glob with its line: its key's, unless there is room under the key for a line each."""
    keys = ("applies_to", *(form.globs_key for form in instructions.FORMS))
    first, written = next((page.lines[key] for key in keys if key in page.lines), 1), own_globs(page)
    end = min((line for line in page.lines.values() if line > first), default=page.body_line - 1)
    return zip(written, count(first + 1) if end - first > len(written) else repeat(first), strict=False)


def _is_record(page: Page) -> bool:
    if page.kind in _RECORD_KINDS or memory.memory_type(page) == "episode":
        return True
    if is_about_code(page):
        return False
    is_named_so = page.library and (
        _RECORD_NAMES.search(page.path)
        or _RECORD_TITLES.search(page.title)
        or paths.is_record_index(page.path)  # which sums up the records, the superseded ones too
    )
    return page.is_decision or bool(is_named_so)


def _in_body(page: Page, texts: Collection[str] | None) -> Iterator[Reference]:
    if texts is None or any(text in page.body for text in texts):
        yield from _in_lines(page, [text.encode(errors="replace") for text in texts or [""]])
    if page.library:
        for link in page.links:
            if link.style == MARKDOWN and not link.field and link.target.strip("./"):
                yield Reference(PATH, link.target, link.target, link.line)


def _in_lines(page: Page, texts: list[bytes]) -> Iterator[Reference]:
    source, visible = page.body.encode(), masked(page.body)
    # Masking hides the line ends within a block, so the two are cut at the same offsets.
    offset = 0
    for number, line in enumerate(source.split(b"\n"), page.body_line):
        mask, offset = visible[offset : offset + len(line)], offset + len(line) + 1
        is_telling = len(line) < _LONGEST_LINE and (CODE in mask or b"/" in mask)
        if is_telling and any(text in line for text in texts):
            for found in _in_line(line, bytes(mask), number):
                end = offset - len(line) - 1 + line.find(found.text.encode())
                before = visible[max(0, end - 100) : end].decode(errors="ignore")
                if found.kind != IDENTIFIER or not _BANNED.search(before):
                    yield found


def _in_line(line: bytes, mask: bytes, number: int) -> Iterator[Reference]:
    if not mask.strip(CODE + b" ") and not re.fullmatch(rb"\s*`[^`]+`\s*", line):
        yield from _commands(line.decode(), number)
        return
    if _NO_CLAIM.search(mask.decode(errors="ignore")):
        return
    for piece in re.finditer(rb"(\x01+)|[^\x00-\x03]+", mask):
        text = line[piece.start() : piece.end()].decode(errors="ignore")
        if not piece[1]:
            if "/" not in text:
                continue
            # A link's destination is read with the links.
            prose = re.sub(r"\]\([^)]*\)|\[\[[^\]]*\]\]", lambda link: " " * len(link[0].encode()), text)
            named = _paths(prose, number, piece.start())
            yield from (path for path in named if "/" in path.name and _FILE_NAME.search(path.name))
        elif not _NEGATED.search(mask[max(0, piece.start() - 30) : piece.start()].decode(errors="ignore")):
            yield from _in_span(text.replace("`", " "), number, piece.start())


def _in_span(text: str, number: int, start: int) -> Iterator[Reference]:
    code = text.strip()
    yield from _commands(code, number)
    yield from (path for path in _paths(text, number, start) if " " not in code or "/" in path.name)
    if re.fullmatch(r"[\w.-]++/[\w./-]*+ [\w ./-]++", code) and _FILE_NAME.search(code):  # a name with spaces
        yield Reference(PATH, code, code, number, start + text.index(code))
    if (
        (name := _NAME.fullmatch(code))
        and name[1] not in ("func", "function")
        and not _NAMING_STYLE.fullmatch(name[1])
        and (name[2] or _COMPOUND.search(name[1]) or code.istitle())
    ):
        yield Reference(IDENTIFIER, code, name[1], number)


def _commands(code: str, number: int) -> Iterator[Reference]:
    for found in _COMMAND.finditer(code[:_LONGEST]):
        kind = TARGET if found[TARGET] else SCRIPT
        yield Reference(kind, found["command"], found[kind], number)


def _paths(text: str, number: int, start: int) -> Iterator[Reference]:
    for found in _PATH.finditer(text):
        path = found[1].rstrip(".")
        if path.strip("./") and len(path) < _LONGEST and ("/" in path or _FILE_NAME.search(path)):
            yield Reference(PATH, path, path, number, start + len(text[: found.start()].encode()))


def line_of(page: Page, reference: Reference) -> str:
    return page.body.split("\n")[reference.line - page.body_line]


def has_line(body: str, line: str, reference: Reference) -> bool:
    """Whether another version of a page's body has a reference's line, in much the same words."""
    if reference.text in line and f"\n{line}\n" in body:
        return True
    return any(_is_alike(line, other, reference) for other in body.split("\n") if reference.text in other)


@lru_cache(maxsize=4096)  # most lines are the same in hundreds of versions
def _is_alike(line: str, other: str, reference: Reference) -> bool:
    from difflib import SequenceMatcher

    words = SequenceMatcher(None, _prose(line, reference), _prose(other, reference), autojunk=False)
    return words.quick_ratio() >= _SAME_LINE and words.ratio() >= _SAME_LINE


def _prose(line: str, reference: Reference) -> list[str]:
    """List a line's words, less what a rename would change in it."""
    plain = re.sub(r"\S*/\S*|\[\[[^\[\]]*+\]\]", " ", line[: _MOST_WORDS * 10].replace(reference.text, " "))
    return re.findall(r"\w+", plain.lower())[:_MOST_WORDS]


def last_name(reference: Reference) -> str:
    return posixpath.basename(reference.name.rstrip("/"))
