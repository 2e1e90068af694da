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

_ONE_SIDED = ("supersession-reciprocal", "supersession-unclear")


def plan_fixes(snapshot: Snapshot, findings: list[Finding]) -> Plan:
    fixer = _Fixer(snapshot, findings)
    changes = [Change(path, fixer.before[path], text) for path, text in fixer.after.items()]
    return Plan(changes, [f"fixed {change.path}" for change in changes])


def fixable(snapshot: Snapshot, findings: list[Finding]) -> set[Finding]:
    """Return the findings that `plan_fixes` would fix."""
    fixer = _Fixer(snapshot, findings)

    def is_fixed(finding: Finding) -> bool:
        if finding.rule in _ONE_SIDED:
            return finding.path in fixer.referenced_back
        is_repaired = finding.rule in (*REPAIRS, "superseded-needs-link") and finding.path in fixer.after
        return is_repaired and (finding.rule, finding.message) not in fixer.left[finding.path]

    return set(filter(is_fixed, findings))


class _Fixer:
    def __init__(self, snapshot: Snapshot, findings: list[Finding]) -> None:
        self._snapshot, self._config = snapshot, snapshot.config
        self.before: dict[str, bytes] = {}
        self.after: dict[str, bytes] = {}
        self.left: dict[str, set[tuple[str, str]]] = {}  # each changed page's findings, by rule and message
        self.referenced_back: set[str] = set()
        for path in dict.fromkeys(each.path for each in findings if each.rule in REPAIRS):
            with suppress(KmdError, OSError, UnicodeEncodeError):  # a file's name may not be UTF-8
                self._repair(path, self._text(path))
        if self._config.rules.get("supersession-reciprocal") == OFF:
            return
        # A page that has only now become readable may hold a reference, or lack one.
        holders = [*self.after, *(each.path for each in findings if each.rule in _ONE_SIDED)]
        holders += [other for path in self.after if "/adr" in path for other in snapshot.backlinks(path)]
        for path in dict.fromkeys(holders):
            with suppress(KmdError, OSError):
                self._add_back_references(path)

    def _repair(self, path: str, content: bytes) -> None:
        content, left = repaired(path, content, self._config)
        if content != self.before[path]:
            self.after[path], self.left[path] = content, {(each.rule, each.message) for each in left}

    def _add_back_references(self, path: str) -> None:
        page = pages.editable(path, self._text(path))
        for key, opposite in OPPOSITES.items() if page.kind == "adr" else ():
            for other in self._snapshot.referenced(page, key):
                with suppress(_NotManaged):
                    content = self._text(other)
                    if other != path and parse_page(other, content).kind == "adr":
                        edited = with_reference(self._snapshot, other, content, opposite, path)
                        if edited != content:
                            self._repair(other, edited)
        self.referenced_back.add(path)

    def _text(self, path: str) -> bytes:
        if path not in self.before:
            known = self._snapshot.current_page(path)
            if not known or known.library or not paths.in_domain(path):
                raise _NotManaged
            self.before[path] = read(self._config.root, path)
        return self.after.get(path, self.before[path])


class _NotManaged(KmdError):
    """A library page, or a file that is no page."""
