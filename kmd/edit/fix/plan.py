"""Plan the repair of findings that have one right answer."""

from contextlib import suppress

from kmd.edit import pages
from kmd.edit.fix.repairs import REPAIRS, repaired
from kmd.edit.supersede import with_reference
from kmd.edit.transaction import Change, Plan, read
from kmd.errors import KmdError
from kmd.index.snapshot import Snapshot
from kmd.rules.finding import OFF, Finding
from kmd.rules.references import OPPOSITES
from kmd.vault import paths
from kmd.vault.parse import parse_page

_RECIPROCAL = "supersession-reciprocal"


def plan_fixes(snapshot: Snapshot, findings: list[Finding]) -> Plan:
    fixer = _Fixer(snapshot, findings)
    changes = [Change(path, fixer.before[path], text) for path, text in fixer.after.items()]
    return Plan(changes, [f"fixed {change.path}" for change in changes])


def fixable(snapshot: Snapshot, findings: list[Finding]) -> set[Finding]:
    """Those that `plan_fixes` would end."""
    fixer = _Fixer(snapshot, findings)

    def ends(finding: Finding) -> bool:
        if finding.rule == _RECIPROCAL:
            return finding.path in fixer.pointed_back
        is_repaired = finding.rule in (*REPAIRS, "superseded-needs-link") and finding.path in fixer.after
        return is_repaired and (finding.rule, finding.message) not in fixer.left[finding.path]

    return set(filter(ends, findings))


class _Fixer:
    def __init__(self, snapshot: Snapshot, findings: list[Finding]) -> None:
        self._snapshot, self._config = snapshot, snapshot.config
        self.before: dict[str, bytes] = {}
        self.after: dict[str, bytes] = {}
        self.left: dict[str, set[tuple[str, str]]] = {}  # each changed page's findings, by rule and message
        self.pointed_back: set[str] = set()
        for path in dict.fromkeys(each.path for each in findings if each.rule in REPAIRS):
            with suppress(KmdError, OSError):
                self._mend(path, self._text(path))
        if self._config.rules.get(_RECIPROCAL) == OFF:
            return
        # A page that has only now become readable may hold a pointer, or lack one.
        holders = [*self.after, *(each.path for each in findings if each.rule == _RECIPROCAL)]
        holders += [other for path in self.after if "/adr" in path for other in snapshot.backlinks(path)]
        for path in dict.fromkeys(holders):
            with suppress(KmdError, OSError):
                self._point_back(path)

    def _mend(self, path: str, content: bytes) -> None:
        content, left = repaired(path, content, self._config)
        if content != self.before[path]:
            self.after[path], self.left[path] = content, {(each.rule, each.message) for each in left}

    def _point_back(self, path: str) -> None:
        page = pages.editable(path, self._text(path))
        for key, opposite in OPPOSITES.items() if page.kind == "adr" else ():
            for other in self._snapshot.referenced(page, key):
                with suppress(_NotOurs):
                    content = self._text(other)
                    if other != path and parse_page(other, content).kind == "adr":
                        pointed = with_reference(self._snapshot, other, content, opposite, path)
                        if pointed != content:
                            self._mend(other, pointed)
        self.pointed_back.add(path)

    def _text(self, path: str) -> bytes:
        if path not in self.before:
            known = self._snapshot.current_page(path)
            if not known or known.library or not paths.in_domain(path):
                raise _NotOurs
            self.before[path] = read(self._config.root, path)
        return self.after.get(path, self.before[path])


class _NotOurs(KmdError):
    """A library page, or a file that is no page."""
