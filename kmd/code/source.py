"""Which files are code, and the words in them. Light enough for a hook."""

import posixpath
import re

MAKEFILE = re.compile(r"(?:^|/)(?:GNUm|[Mm])akefile[^/]*$|\.mk$")
_PROSE = (".md", ".mdx", ".mdc", ".rst", ".lock", "-lock.json", "-lock.yaml", ".svg", ".map")
_WORD_BYTES = bytes(
    byte if byte < 128 and (chr(byte).isalnum() or byte == ord("_")) else ord(" ") for byte in range(256)
)
_COMMENT = re.compile(rb"\s*(?:#|//|/?\*|--)\s")
_FEW = 20  # words, for which searching beats splitting


def is_manifest(path: str) -> bool:
    return posixpath.basename(path) == "package.json" or bool(MAKEFILE.search(path))


def is_code(path: str) -> bool:
    return not path.endswith(_PROSE)


def words_of(content: bytes | None) -> set[bytes]:
    """Return the words of a text file."""
    return set(content.translate(_WORD_BYTES).split()) if content and b"\0" not in content[:8000] else set()


def words_in(content: bytes | None, wanted: set[bytes]) -> set[bytes]:
    """Return those of the words that a text file holds."""
    if not content or (len(wanted) <= _FEW and not any(word in content for word in wanted)):
        return set()
    return wanted & words_of(content)


def is_english(name: str) -> bool:
    """Whether a name is a plain word such as `Unknown`, which in a comment names nothing."""
    return name.isalpha() and name.istitle()


def is_outside_comments(content: bytes | None, name: str) -> bool:
    """Whether a word stands on a line that is not a comment."""
    lines = (line for line in (content or b"").splitlines() if not _COMMENT.match(line))
    return bool(words_in(b"\n".join(lines), {name.encode()}))


def spanned_names(body: str) -> set[bytes]:
    """Return the words that end a page's code spans. Every identifier that it names is among them."""
    return {name.encode() for name in re.findall(r"\b(\w++)(?:\([^`]*+)?`", body)} if "`" in body else set()
