"""Embed the vault's own images in the view."""

import os
import re
from base64 import b64decode, b64encode
from collections.abc import Iterable
from contextlib import suppress

from kmd.vault.parse import read_bytes

LARGEST = 1 << 20
TOTAL = 8 << 20

_EXTENSIONS = ("avif", "bmp", "gif", "jpeg", "jpg", "png", "svg", "webp")
_BLACK = {b"none", b"transparent", b"currentcolor", b"black", b"#000", b"#000000"}
_SUBTYPES = {"jpg": "jpeg", "svg": "svg+xml"}


def is_image(path: str) -> bool:
    return _extension(path) in _EXTENSIONS


def embedded(root: str, files: Iterable[str]) -> dict[str, str]:
    """Return a `data:` URL for each file that fits. The smallest go first, so that the most do."""
    sizes = []
    for path in set(files):
        with suppress(OSError):
            sizes.append((os.lstat(os.path.join(root, path)).st_size, path))
    urls, room = {}, TOTAL
    for size, path in sorted(sizes):
        if size > min(room, LARGEST):
            break
        with suppress(OSError):
            subtype = _SUBTYPES.get(_extension(path), _extension(path))
            urls[path] = f"data:image/{subtype};base64,{b64encode(read_bytes(root, path)).decode()}"
            room -= size
    return urls


def is_black(url: str) -> bool:
    """Whether an embedded image is a drawing in black alone, which a dark theme can show in white."""
    kind, _, content = url.partition(",")
    if "svg" not in kind:
        return False
    drawing = b64decode(content).lower()
    colours = re.findall(rb"""(?:fill|stroke|color)\s*+[=:][\s"']*+([^\s"';}<>]+)""", drawing)
    return b"<image" not in drawing and _BLACK.issuperset(colours)


def _extension(path: str) -> str:
    return os.path.splitext(path)[1][1:].lower()
