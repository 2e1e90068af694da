"""The files that a patch changes."""

_HEADERS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


def in_patch(text: str) -> list[str]:
    """List the files in a patch for Codex's `apply_patch`."""
    if "*** " not in text:
        return []
    return [line.partition(": ")[2].strip() for line in text.split("\n") if line.startswith(_HEADERS)]


def in_diff(text: str) -> list[str]:
    """List the files in a unified diff."""
    names = [line[4:].partition("\t")[0].strip() for line in text.split("\n") if line[:4] in ("--- ", "+++ ")]
    return [name[2:] if name[:2] in ("a/", "b/") else name for name in names]
