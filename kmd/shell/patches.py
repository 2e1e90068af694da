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


def sections(text: str) -> list[tuple[str, str, list[tuple[str, str]]]]:
    """Split either kind of patch by file: its old name, its new name, and each hunk's old and new text.

    A created file has no old name, and a deleted one no new name.
    """
    found: list[tuple[list[str], list[tuple[list[str], list[str]]]]] = []
    lines = text.replace("\r\n", "\n").split("\n")
    is_diff = not in_patch(text)
    for before, line, after in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        if not is_diff and line.startswith(_HEADERS):
            name = line.partition(": ")[2].strip()
            if line.startswith("*** Move") and found:
                found[-1][0][1] = name
            else:
                names = ["" if line.startswith(it) else name for it in ("*** Add", "*** Delete")]
                found.append((names, [([], [])]))
        elif is_diff and line[:4] == "--- " and after[:4] == "+++ ":
            found.append(
                (["" if it == "/dev/null" else it for it in in_diff(f"{line}\n{after}")], [([], [])])
            )
        elif found and line.startswith("@@"):
            found[-1][1].append(([], []))
        elif found and not (is_diff and before[:4] == "--- " and line[:4] == "+++ "):
            for side, signs in zip(found[-1][1][-1], ((" ", "-"), (" ", "+")), strict=True):
                if line[:1] in signs:
                    side.append(f"{line[1:]}\n")
    return [
        (old, new, [("".join(gone), "".join(come)) for gone, come in hunks if gone or come])
        for (old, new), hunks in found
    ]
