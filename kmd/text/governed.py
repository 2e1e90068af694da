"""Which files a page's `applies_to` takes in.

A glob starts at the root of the code. One that names a folder takes in all that is under it, and one that
starts with `!` takes files out again.
"""

from collections.abc import Sequence

from kmd.text import globs


def tidy(written: str) -> list[str]:
    """Without braces, and as git spells paths. Empty for a glob that leaves the root."""
    sign = "!" * written.startswith("!")
    tidied = []
    for glob in globs.alternatives(written.removeprefix("!").replace("\\", "/")):
        segments = [segment for segment in glob.split("/") if segment not in ("", ".")]
        if (
            glob
            and glob.isprintable()
            and ".." not in segments
            and not glob.startswith("~/")
            and glob[1:3] != ":/"
        ):
            tidied.append(sign + "/".join([*segments, "**"] if glob[-1] == "/" or not segments else segments))
    return tidied


def covers(glob: str, name: str) -> bool:
    return globs.matches(glob, name) or name.startswith(f"{glob}/")


def closeness(tidied: Sequence[str], name: str) -> int | None:
    """How much the best glob spells out, its start counting twice. None if the file is not governed."""
    if any(glob[0] == "!" and covers(glob[1:], name) for glob in tidied):
        return None
    hits = (glob for glob in tidied if glob[0] != "!" and covers(glob, name))
    return max((len(globs.literal_prefix(glob) + glob.replace("*", "")) for glob in hits), default=None)


def folder_of(glob: str) -> str:
    """The deepest folder that holds every match; empty for the root."""
    return globs.literal_prefix(glob).rpartition("/")[0]
