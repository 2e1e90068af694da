"""Build and edit the text of a page."""

import re
import time
import unicodedata
from collections.abc import Callable, Iterable

from kmd.config.settings import CONFIG_FILE, Config
from kmd.errors import KmdError, UsageError
from kmd.system.paths import openable
from kmd.text import yaml_editor
from kmd.text.timestamps import stamp
from kmd.vault import paths
from kmd.vault.frontmatter import block_span
from kmd.vault.page import Page, as_texts
from kmd.vault.parse import parse_page

_BOM = "\ufeff"
_PLACEHOLDER = re.compile(r"\{\{(title|timestamp|date|time)(?::([^{}]*))?\}\}")
# The tokens of Obsidian's date formats that kmd fills, the longest first.
_TOKENS = {
    "YYYY": "%Y", "YY": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "DD": "%d", "dddd": "%A", "ddd": "%a",
    "HH": "%H", "hh": "%I", "mm": "%M", "ss": "%S", "A": "%p", "WW": "%V", "GGGG": "%G",
}  # fmt: skip
_DEFAULT_FORMATS = {"date": "YYYY-MM-DD", "time": "HH:mm", "timestamp": "YYYY-MM-DDTHH:mm:ssZ"}
# What would turn a title into a link, a tag, a comment, HTML or an escape.
_MARKUP = re.compile(r"(?<=\[)\[|(?<=\])\(|(?<=%)%|<|(?<!\S)#|\\(?=[^\w\s])")
_LONGEST_SLUG = 80  # bytes
_STAND_IN = "kmd-title-stand-in"


def from_template(template: str, title: str, now: float, fields: dict[str, str]) -> str:
    """Fill in a template and set `fields`, which hold YAML. No character of the title can break the YAML."""
    start, end, _ = block_span(template) or (0, 0, 0)
    block = _PLACEHOLDER.sub(lambda found: _filled(found, _STAND_IN, now), template[start:end])
    titled = {
        key: yaml_editor.quoted(title if key == "title" else value.replace(_STAND_IN, title))
        if isinstance(value, str)
        else yaml_editor.flow_list([item.replace(_STAND_IN, title) for item in as_texts(value)])
        for key, value in yaml_editor.mapping(block).items()
        if _STAND_IN in str(value)
    }
    if re.search(r"(?m)^title:", block):
        titled["title"] = yaml_editor.quoted(title)
    for key, written in (titled | fields).items():
        block = yaml_editor.with_value(block, key, written)
    shown = _MARKUP.sub(r"\\\g<0>", " ".join(title.split()))
    body = _PLACEHOLDER.sub(lambda found: _filled(found, shown, now), template[end:])
    return template[:start] + block + body


def _filled(placeholder: re.Match[str], title: str, now: float) -> str:
    if placeholder[1] == "title":
        return title
    return re.sub(
        r"\[([^\]]*)\]|" + "|".join(_TOKENS),
        lambda token: time.strftime(_TOKENS[token[0]], time.gmtime(now)) if token[1] is None else token[1],
        placeholder[2] or _DEFAULT_FORMATS[placeholder[1]],
    )


def editable(root: str, path: str, content: bytes) -> Page:
    """Parse a page that is about to be edited, or raise KmdError if it is broken."""
    page = parse_page(path, content)
    if not page.parsed:
        raise KmdError(f"{openable(root, path)} cannot be edited until it is fixed: {page.flaws[0].message}")
    return page


def with_frontmatter(content: bytes, edit: Callable[[str], str]) -> bytes:
    """Edit a page's YAML. A page that has none gets a block."""
    if b"\r" in content and b"\n" not in content:
        return with_frontmatter(content.replace(b"\r", b"\n"), edit).replace(b"\n", b"\r")
    whole = content.decode()
    text = whole.removeprefix(_BOM)
    if block_span(text) != block_span(re.sub(r"\r(?!\n)", "\n", text)):
        raise KmdError("the frontmatter mixes kinds of line ending; save the file with one kind")
    if span := block_span(text):
        opening, block, rest = text[: span[0]], text[span[0] : span[1]], text[span[1] :]
        edited = edit(block)
    else:
        opening = "---\r\n" if "\r\n" in text else "---\n"
        block, edited, rest = "", edit(""), opening + text
    if not block and opening.endswith("\r\n"):
        edited = edited.replace("\n", "\r\n")
    return (whole[: len(whole) - len(text)] + opening + edited + rest).encode()


def with_field(content: bytes, key: str, written: str) -> bytes:
    return with_frontmatter(content, lambda block: yaml_editor.with_value(block, key, written))


def with_fields(content: bytes, fields: Iterable[tuple[str, str]]) -> bytes:
    for key, written in fields:
        content = with_field(content, key, written)
    return content


def with_listed(content: bytes, key: str, items: list[str], always_list: bool = False) -> bytes:
    """Add to a key that may be absent, one value or a list."""

    def edit(block: str) -> str:
        value = yaml_editor.mapping(block).get(key)
        if not (fresh := [item for item in dict.fromkeys(items) if item not in as_texts(value)]):
            return block
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            return yaml_editor.with_items(block, key, fresh)
        if value and not isinstance(value, str):
            raise KmdError(f'"{key}" is not a list of names; put its links in quotes')
        every = as_texts(value) + fresh
        written = yaml_editor.flow_list(every) if always_list or every[1:] else yaml_editor.scalar(every[0])
        return yaml_editor.with_value(block, key, written)

    return with_frontmatter(content, edit)


def require_status(config: Config, status: str) -> None:
    if status not in config.statuses:
        file = openable(config.root, CONFIG_FILE)
        raise KmdError(f'{file} has no status "{status}"; add it to `statuses`')


def touched(content: bytes, now: float) -> bytes:
    """Set `updated` to now."""
    return with_field(content, "updated", yaml_editor.quoted(stamp(now)))


def default_tag(page: Page) -> str:
    """Choose a tag for a page that was given none: its scope, its topic or its kind."""
    return paths.scope_of(page.path) or paths.topic_of(page.path) or page.kind


def tag_list(tags: Iterable[str], config: Config) -> str:
    """Write tags as YAML, with each alias replaced and none repeated."""
    return yaml_editor.flow_list(dict.fromkeys(map(config.canonical_tag, tags)))


def fenced(language: str, text: str) -> str:
    """Put whole lines in a code block that nothing in them can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}{fence}"


def slugify(title: str) -> str:
    text = re.sub("['’]", "", unicodedata.normalize("NFKC", title).lower())
    words = "".join(letter if unicodedata.category(letter)[0] in "LNM" else " " for letter in text).split()
    if not words:
        raise UsageError(f'"{title}" has no letter or digit to make a file name from')
    slug = "-".join(words).encode()
    if len(slug) > _LONGEST_SLUG:
        slug = slug[: _LONGEST_SLUG + 1].rpartition(b"-")[0] or slug[:_LONGEST_SLUG]
    return slug.decode(errors="ignore")
