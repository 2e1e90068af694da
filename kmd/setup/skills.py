"""Copy the bundled skills and scripts. A receipt tells our files from those that the user wrote or edited."""

from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from kmd.config.starter import bundled
from kmd.harness.base import PLUGIN
from kmd.setup.settings import SettingsError, parse, rewritten
from kmd.system.files import content_of

SKILLS = f"plugins/src/{PLUGIN}/skills"
RECEIPT = f".{PLUGIN}.json"


def bundled_skills() -> dict[str, bytes]:
    root = Path(bundled(SKILLS))
    return {file.relative_to(root).as_posix(): file.read_bytes() for file in sorted(root.rglob("*.md"))}


def skill_files(folder: Path, removing: bool, notes: list[str]) -> Iterator[tuple[Path, bytes | None]]:
    """Yield each of our files with what it should hold, or None. A skill that the user edited is left out."""
    skills, receipt = bundled_skills(), parse(folder / RECEIPT, content_of(folder / RECEIPT))
    theirs = {
        _skill(name)
        for name, content in skills.items()
        if (found := content_of(folder / name))
        and _digest(found) not in (_digest(content), receipt.get(name))
    }
    notes += [f"kept your own {folder / name}" for name in sorted(theirs)]
    ours = {name: content for name, content in skills.items() if _skill(name) not in theirs}
    for name, content in ours.items():
        yield folder / name, None if removing else content
    digests = {name: _digest(content) for name, content in ours.items()}
    yield folder / RECEIPT, None if removing else rewritten(folder / RECEIPT, None, digests)


def script_file(path: Path, source: str, removing: bool) -> bytes | None:
    """Return what a plugin of ours should hold. Its first line is its receipt."""
    first, _, rest = (content_of(path) or b"").partition(b"\n")
    if first and first.strip() != _stamp(rest):
        raise SettingsError("it is not as kmd wrote it")
    script = Path(source).read_bytes()
    return None if removing else _stamp(script) + b"\n" + script


def _stamp(script: bytes) -> bytes:
    return f"// Written by `kmd install`: {_digest(script)}".encode()


def _skill(name: str) -> str:
    return name.partition("/")[0]


def _digest(content: bytes) -> str:
    """Hash a file, whichever line endings git checked it out with."""
    return sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]
