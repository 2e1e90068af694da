"""What a rule is.

A rule's docstring is its manual, in Markdown. Its examples are indented blocks under a line such as
"Fails, as `notes/a.md`:", "Passes, as `notes/a.md`:" or "Given `notes/b.md`:"; an example's `vault.yaml`
is added to a minimal one. `docs/rules.md` is written from the manuals, and the tests run their examples.
"""

from collections.abc import Callable, Collection, Iterable
from typing import Generic, NamedTuple, ParamSpec

from kmd.config.settings import Config
from kmd.rules.finding import OFF, WARNING, Finding
from kmd.rules.neighbours import Linked, Neighbours
from kmd.text.secrets import redacted
from kmd.vault.page import Page

Subject = ParamSpec("Subject")


class Problem(NamedTuple):
    line: int
    message: str
    remedy: str = ""
    path: str = ""  # for a rule that is about the whole vault
    others: tuple[str, ...] = ()  # the paths that the message or the remedy lists, with commas between
    lacking: str = ""  # see `Finding`


Problems = Iterable[Problem]


class Plan(NamedTuple):
    page: Page
    stories: list[Page]  # those whose `parent` it is
    named: list[tuple[int, Page]]  # the stories that its body links to, each with the link's line


class Rule(NamedTuple):
    id: str
    severity: str
    manual: str
    check: Callable[..., Problems] = tuple  # none, if walking, parsing or publishing reports it

    def findings(self, problems: Problems, path: str, config: Config, library: bool = False) -> list[Finding]:
        severity = config.rules.get(self.id, self.severity)
        if severity == OFF:
            return []
        return [
            Finding(
                problem.path or path,
                problem.line,
                self.id,
                WARNING if library else severity,
                redacted(f"{problem.message}; {problem.remedy}" if problem.remedy else problem.message),
                "\0".join(problem.others),
                problem.lacking,
            )
            for problem in problems
        ]


class Group(list[Rule], Generic[Subject]):
    """The rules that read the same things, which decides how long their findings can be cached."""

    def __call__(self, id: str, severity: str) -> Callable[[Callable[Subject, Problems]], None]:
        """Decorate a check, to add it as a rule."""
        return lambda check: self.append(Rule(id, severity, check.__doc__ or "", check))

    def run(self, path: str, config: Config, /, *subject: Subject.args, **_: Subject.kwargs) -> list[Finding]:
        findings = []
        for rule in self:
            if problems := list(rule.check(*subject)):
                findings += rule.findings(problems, path, config)
        return findings


page_rule: Group[[Page, Config]] = Group()
link_rule: Group[[Linked, Neighbours]] = Group()
plan_rule: Group[[Plan]] = Group()
clock_rule: Group[[Page, float]] = Group()
config_rule: Group[[Config]] = Group()
cited_rule: Group[[Config, Callable[[str], Page | None]]] = Group()
tree_rule: Group[[Config, Collection[str]]] = Group()


def quoted(text: str) -> str:
    text = redacted(text)  # before it is cut, which could leave most of a token but not its shape
    return f'"{text}"' if len(text) <= 120 else f'"{text[:120]}…"'
