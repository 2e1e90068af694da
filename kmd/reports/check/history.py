"""Try today's triggers on past commits."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from kmd.config.reading import ConfigError
from kmd.config.scope import hook_scope
from kmd.config.settings import Config, load_config
from kmd.config.triggers import declared
from kmd.errors import KmdError
from kmd.reports.check.judge import WRITE, Breach, basis, breaches, can_judge
from kmd.reports.check.owners import rules_for, scopes_here
from kmd.system.diffs import Commit, Diff, last_commits
from kmd.system.git import Checkout
from kmd.text.secrets import redacted
from kmd.text.terminal import clipped
from kmd.triggers.trigger import Trigger

_SAMPLES = 5
_LONGEST_SAMPLE = 120


class Sample(NamedTuple):
    commit: str
    subject: str
    path: str | None
    line: int | None
    text: str


class Trial(NamedTuple):
    rule: str
    only_writes: bool  # so a commit that it counts may have been made by a generator
    commits: list[str]
    samples: list[Sample]


class History(NamedTuple):
    commits: int
    rules: list[Trial]  # the busiest first
    skipped: list[str]


def try_on_history(
    checkout: Checkout,
    config: Config,
    count: int,
    only: str | None,
    warn: Callable[[str], None],
    progress: Callable[[str, int, int], None],
) -> History:
    @cache
    def load(root: str) -> Config | None:
        try:
            return load_config(root)
        except ConfigError as error:
            warn(f"the triggers of another vault are skipped: {error}")
            return None

    trials: dict[str, Trial] = {}
    skipped = set()

    def enter(trigger: Trigger) -> bool:
        if only not in (None, trigger.id):
            return False
        if not can_judge(trigger, None):
            skipped.add(trigger.id)
            return False
        trials.setdefault(trigger.id, Trial(trigger.id, basis(trigger) == WRITE, [], []))
        return True

    top, scope = checkout.top, hook_scope(config, None, checkout.top, warn)
    if only and only not in (ids := sorted({trigger.id for _, trigger in declared(config)})):
        raise KmdError(f'no trigger is named "{only}"; vault.yaml has {", ".join(ids) or "none"}')
    scopes = scopes_here(config, scope, top, warn)
    for (_, its_scope, _), trigger in declared(config):
        if its_scope in scopes:
            enter(trigger)
    if only and not (trials or skipped):
        raise KmdError(f'"{only}" belongs to a scope whose repo is elsewhere; WIKI_SCOPE can name that scope')
    if only and not trials:
        raise KmdError(f'"{only}" needs a session or a branch, so commits cannot show what it would do')
    commits = last_commits(checkout, count)
    for done, commit in enumerate(commits if trials else ()):
        progress("Judging commits", done, len(commits))
        diff = Diff(checkout, commit.parent, commit.id)
        rules = [rule for rule in rules_for(config, scope, top, diff.paths, load) if enter(rule.trigger)]
        found = [breach for breach in breaches(diff, rules, None) if not breach.is_excused]
        found.sort(key=lambda it: (it.path or "", it.line or 0))
        for id, breach in {it.rule.trigger.id: it for it in reversed(found)}.items():
            trials[id].commits.append(commit.id)
            if len(trials[id].samples) < _SAMPLES:
                trials[id].samples.append(_sample(commit, breach))
    return History(len(commits), sorted(trials.values(), key=lambda it: -len(it.commits)), sorted(skipped))


def _sample(commit: Commit, breach: Breach) -> Sample:
    text = f"could not be judged, as {breach.doubt}" if breach.doubt else breach.text if breach.path else ""
    subject, text = (
        clipped(redacted(it), _LONGEST_SAMPLE) for it in (commit.message.partition("\n")[0], text)
    )
    return Sample(commit.id[:7], subject, breach.path, breach.line, text)
