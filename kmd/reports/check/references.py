"""The references in pages that a diff breaks."""

from collections.abc import Iterator

from kmd.code.breakage import broken_by
from kmd.code.source import is_manifest, spanned_names, words_of
from kmd.index.claimants import mentioning
from kmd.index.snapshot import Snapshot
from kmd.rules.finding import WARNING, Finding
from kmd.system.diffs import INDEX, Diff


def broken_references(diff: Diff, snapshot: Snapshot) -> Iterator[Finding]:
    if not (diff.has_base and (suspects := _suspects(diff, snapshot))):
        return
    broken = broken_by(snapshot, diff.top, diff.base, staged=diff.end == INDEX, only=suspects)
    for path, evidence in broken.items():
        from kmd.code.drift import sentence

        yield from (Finding(path, it["line"], "broken-reference", WARNING, sentence(it)) for it in evidence)


def _suspects(diff: Diff, snapshot: Snapshot) -> set[str]:
    """Pick the files that can break a reference, by their changed lines. Reading each whole is slow."""
    found = {
        name
        for path, entry in diff.entries.items()
        if entry.old_path and (entry.deleted_blob or entry.old_path != path or is_manifest(path))
        for name in (entry.old_path, path)
    }
    names = {name for _, body in mentioning(snapshot, []) for name in spanned_names(body)}
    for piece in diff.pieces() if names else ():
        if (lost := names & _words(piece.removed)) and lost - _words([text for _, text in piece.added]):
            found.add(piece.path)
    return found


def _words(lines: list[str]) -> set[bytes]:
    return words_of("\n".join(lines).encode())
