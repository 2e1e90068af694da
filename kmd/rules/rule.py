"""What a rule is.

A rule's docstring is its manual, in Markdown. Its examples are indented blocks under a line such as
"Fails, as `notes/a.md`:", "Passes, as `notes/a.md`:" or "Given `notes/b.md`:"; an example's `vault.yaml`
is added to a minimal one. `docs/rules.md` is written from the manuals, and the tests run their examples.
"""

from collections.abc import Callable, Iterable
from typing import Generic, NamedTuple, ParamSpec

from kmd.rules.finding import OFF, WARNING, Finding

Subject = ParamSpec("Subject")


class Problem(NamedTuple):
    line: int
    message: str
    remedy: str = ""
    path: str = ""  # for a rule that is about the whole vault


class Rule(Generic[Subject]):
    def __init__(
        self, id: str, severity: str, manual: str, check: Callable[Subject, Iterable[Problem]]
    ) -> None:
        self.id = id
        self.severity = severity
        self.manual = manual
        self.check = check

    def findings(
        self, problems: Iterable[Problem], path: str, severities: dict[str, str], library: bool = False
    ) -> list[Finding]:
        severity = severities.get(self.id, self.severity)
        if severity == OFF:
            return []
        return [
            Finding(
                problem.path or path,
                problem.line,
                self.id,
                WARNING if library else severity,
                f"{problem.message}; {problem.remedy}" if problem.remedy else problem.message,
            )
            for problem in problems
        ]


def rule(id: str, severity: str) -> Callable[[Callable[Subject, Iterable[Problem]]], Rule[Subject]]:
    return lambda check: Rule(id, severity, check.__doc__ or "", check)


def noticed_elsewhere(id: str, severity: str, manual: str) -> Rule[[]]:
    """Declare a rule with no check of its own: walking, parsing or publishing reports it."""
    return Rule(id, severity, manual, tuple)


def quoted(text: str) -> str:
    return f'"{text}"' if len(text) <= 120 else f'"{text[:120]}…"'
