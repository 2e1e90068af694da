"""What validation reports."""

from kmd.config.rule_ids import RULE_IDS
from kmd.lean_typing import NamedTuple
from kmd.system.paths import path_from
from kmd.text.terminal import one_line

ERROR, WARNING, OFF = "error", "warning", "off"

_RANKS = {rule: rank for rank, rule in enumerate(RULE_IDS)}


class Finding(NamedTuple):
    path: str
    line: int
    rule: str
    severity: str
    message: str

    def __str__(self) -> str:
        return one_line(f"{self.severity}: {self.path}:{self.line} [{self.rule}] {self.message}")

    def shown(self, root: str, folder: str) -> str:
        """Word it with a path that opens from a folder."""
        return str(self._replace(path=path_from(folder, root, self.path)))

    def as_data(self, root: str, folder: str) -> dict[str, object]:
        return self._asdict() | {"file": path_from(folder, root, self.path)}

    @property
    def order(self) -> tuple[str, int, int, str]:
        return self.path, self.line, _RANKS[self.rule], self.message


def errors_among(findings: list[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity == ERROR]
