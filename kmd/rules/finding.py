"""What validation reports."""

from kmd.config.rule_ids import RULE_IDS
from kmd.lean_typing import NamedTuple
from kmd.system.paths import path_and_file, path_from, respelt
from kmd.text.terminal import one_line

ERROR, WARNING, OFF = "error", "warning", "off"

_RANKS = {rule: rank for rank, rule in enumerate(RULE_IDS)}


class Finding(NamedTuple):
    path: str
    line: int
    rule: str
    severity: str
    message: str
    others: str = ""  # the paths that the message lists, with NUL between
    lacking: str = ""  # a path that a link spells out. The finding falls if that is generated.

    def __str__(self) -> str:
        return one_line(f"{self.severity}: {self.path}:{self.line} [{self.rule}] {self.message}")

    def shown(self, root: str, folder: str) -> str:
        """Word it with paths that open from a real folder."""
        return str(Finding(path_from(folder, root, self.path), *self.details(root, folder)))

    def as_data(self, root: str, folder: str) -> dict[str, object]:
        details = zip(("line", "rule", "severity", "message"), self.details(root, folder), strict=True)
        return {**path_and_file(folder, root, self.path), **dict(details)}

    def details(self, root: str, folder: str) -> tuple[int, str, str, str]:
        """Return all but the path, with those in the message spelt to open from a real folder."""
        return self.line, self.rule, self.severity, respelt(self.message, self.other_paths, folder, root)

    @property
    def other_paths(self) -> list[str]:
        return self.others.split("\0") if self.others else []

    @property
    def order(self) -> tuple[str, int, int, str]:
        return self.path, self.line, _RANKS[self.rule], self.message


def errors_among(findings: list[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity == ERROR]
