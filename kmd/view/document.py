"""Put the data, the pages, the styles and the script into one file."""

import json
import os
import time
import zlib
from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from html import escape
from pathlib import Path
from string import Template

from kmd import __version__
from kmd.config.settings import Config
from kmd.index.findings import Progress
from kmd.system.parallel import parallel_map
from kmd.vault import paths
from kmd.vault.parse import read_bytes
from kmd.vault.resolve import Resolver
from kmd.view import images
from kmd.view.collect import ViewContents
from kmd.view.reader import MOST_CHARACTERS, Reader
from kmd.view.withheld import shareable_source

# A browser would spend most of its start on pages that are never read, so it unpacks them on demand.
_PAGES_PER_PARCEL = 64
_ASSETS = Path(__file__).with_name("assets")
_STYLES = ("theme", "layout", "sections", "graph", "reader")
_SCRIPTS = (
    "dom",
    "vault",
    "contents",
    "search",
    "place",
    "sidebar",
    "health",
    "decisions",
    "work",
    "gates",
    "graph",
    "reader",
    "overview",
    "app",
)


def document(
    config: Config, found: ViewContents, progress: Progress = lambda label, done, total: None
) -> bytes:
    root = Path(config.root)
    name = root.parent.name if root.name == "vault" else root.name
    about = {"name": name, "written": time.time(), "version": __version__, "obsidian": _obsidian(root)}
    style, script = _joined(_STYLES, "css"), _joined(_SCRIPTS, "js")
    html = Template(_joined(["page"], "html")).substitute(
        title=escape(" · ".join(filter(None, [found.data["scope"], name]))),
        style=style,
        style_hash=_digest(style),
        script=script,
        script_hash=_digest(script),
        data=_as_script_data(found.data | about),
        contents=_as_script_data(_contents(config, found, progress)),
    )
    # A file name that is not UTF-8 becomes an escape that JSON reads.
    return html.encode(errors="backslashreplace")


def _contents(config: Config, found: ViewContents, progress: Progress) -> dict[str, object]:
    resolver = Resolver.over(config, found.files).knowing_generated(found.pages)
    reader = Reader(resolver, {page.path: page for page in found.pages})
    bodies, shown = [], []
    for done, page in enumerate(parallel_map(lambda batch: list(map(reader.render, batch)), found.pages)):
        bodies.append({"html": page.html, "properties": page.properties})
        shown += page.images
        progress("Rendering pages", done, len(found.pages))
    if scope := found.data["scope"]:
        shown = [path for path in shown if paths.scope_of(path) in (scope, None)]
    sources = {}
    for path in (page.path for page in found.pages if not page.parsed):
        with suppress(OSError):
            sources[path] = shareable_source(
                read_bytes(config.root, path)[:MOST_CHARACTERS].decode("utf-8-sig", "replace")
            )
    urls = images.embedded(config.root, shown)
    starts = range(0, len(bodies), _PAGES_PER_PARCEL)
    return {
        "parcels": [_packed(bodies[start : start + _PAGES_PER_PARCEL]) for start in starts],
        "pages_per_parcel": _PAGES_PER_PARCEL,
        "sources": sources,
        "images": urls,
        "black_images": [path for path, url in urls.items() if images.is_black(url)],
    }


def _packed(value: object) -> str:
    return b64encode(zlib.compress(json.dumps(value).encode(), level=3)).decode()


def _obsidian(folder: Path) -> dict[str, str]:
    """Locate the vault as Obsidian links do: by a folder's name, which also holds in another clone."""
    top = next((level for level in (folder, *folder.parents) if os.path.isdir(level / ".obsidian")), folder)
    return {"vault": top.name, "folder": folder.relative_to(top).as_posix()}


def _joined(names: Sequence[str], extension: str) -> str:
    return "\n".join((_ASSETS / f"{name}.{extension}").read_text(encoding="utf-8") for name in names)


def _digest(text: str) -> str:
    return f"sha256-{b64encode(sha256(text.encode()).digest()).decode()}"


def _as_script_data(value: object) -> str:
    """Write JSON for a script element, escaping the `</` and `<!` that could change where it ends."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return text.replace("</", "<\\/").replace("<!", "\\u003c!")
