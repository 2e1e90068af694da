"""What a vault-relative path says about its page. Paths use `/` on every system."""

import unicodedata
from functools import lru_cache

from kmd.config.settings import DOMAINS

# A managed page ends in `.md`. A library page may end in any of these; `.mdc` is a rule of Cursor's.
PAGE_EXTENSIONS = (".md", ".mdx", ".markdown", ".mdc")
# The older rule files of some agents are Markdown with no extension.
PAGE_ENDINGS = (*PAGE_EXTENSIONS, ".cursorrules", ".clinerules", ".windsurfrules")
STORY_SLUG = r"story-([0-9]+)-?(.*)"  # its number, and the rest

_DECISION_FOLDERS = ("adr", "adrs", "decisions", "decision records", "decision log")


def has_page_extension(path: str) -> bool:
    return path.endswith(PAGE_ENDINGS)


def without_extension(path: str) -> str:
    """Drop a page's extension. Any other stays."""
    return path.rpartition(".")[0] if path.endswith(PAGE_EXTENSIONS) else path


def is_decision_record(path: str) -> bool:
    """Whether a library page is a decision record: it lies in a folder of them, or is named `adr-7…`."""
    return _role_among_records(path) == "record"


def is_record_index(path: str) -> bool:
    return _role_among_records(path) == "index"


def is_record_template(path: str) -> bool:
    return _role_among_records(path) == "template"


def _role_among_records(path: str) -> str:
    if ("adr" not in (lower := path.lower()) and "decision" not in lower) or not has_page_extension(path):
        return ""
    *folders, name = without_extension(path).lower().replace("-", " ").replace("_", " ").split("/")
    is_named = name.startswith("adr") and name[3:].lstrip()[:1].isdigit()
    is_filed = any(each.lstrip(".").removeprefix("architecture ") in _DECISION_FOLDERS for each in folders)
    if not (is_named or is_filed) or name in ("agents", "claude", "gemini"):
        return ""
    words = [word for word in name.split() if not word.isdigit()]
    if _is_template(name.split(), words) or "templates" in folders[-1:]:
        return "template"
    return "index" if words in (["readme"], ["index"], ["toc"]) else "record"


def _is_template(parts: list[str], words: list[str]) -> bool:
    """Whether a name is like `adr-short-template` or `ACME-ADR-0000-template`. `words` lacks its numbers."""
    if words[-1:] != ["template"]:
        return words[:2] in (["adr", "template"], ["template", "adr"])
    before = "".join(parts[-2:-1])
    is_number = not before.strip("0123456789") or before in ("xxx", "xxxx", "nnn", "nnnn", "dd")
    if is_number or len(words) == 1:
        return True
    # After a number other than zero comes a record's title, as in `adr-7-html-template`.
    is_numbered = any(part.isdigit() and part.strip("0") for part in parts)
    return words[0] in ("adr", "madr", "decision") and not is_numbered


def in_domain(path: str) -> bool:
    return path.partition("/")[0] in DOMAINS and "/" in path


def scope_of(path: str) -> str | None:
    return path.split("/", 2)[1] if path.startswith("projects/") else None


def topic_of(path: str) -> str | None:
    return path.split("/", 2)[1] if path.startswith("research/") else None


def location_of(path: str) -> str | None:
    """Return the path's `projects/<scope>` or `research/<topic>`, where a bare name is looked up first."""
    return "/".join(path.split("/", 2)[:2]) if path.startswith(("projects/", "research/")) else None


def is_notes_path(path: str) -> bool:
    return "/notes/" in f"/{path}"


def is_primer(path: str) -> bool:
    return path.endswith("/primer.md")


def is_outside(path: str) -> bool:
    return path.startswith("../") or path == ".."


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def slug_of(path: str) -> str:
    return without_extension(path.rpartition("/")[2])


def folded(text: str) -> str:
    """Normalise a name, so that letter case and the encoding of accents and spaces do not matter."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", text.replace("\xa0", " ").replace("\u202f", " ").casefold())


@lru_cache(maxsize=16_384)
def name_of(path: str) -> str:
    """Return the folded file name, less a page's extension: the key that it shares with every link to it."""
    return without_extension(folded(path.rstrip("/").rpartition("/")[2]))
