"""Gather what `kmd check` reports about one diff."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from kmd.code.governing import governed_files
from kmd.config.reading import ConfigError
from kmd.config.scope import code_root, hook_scope
from kmd.config.settings import CONFIG_FILE, Config
from kmd.config.triggers import declared
from kmd.index.governing import GoverningPage, build_export
from kmd.index.snapshot import Snapshot
from kmd.reports.check.judge import NOTICE, Breach, breaches, can_judge
from kmd.reports.check.owners import Rule, identity, rules_for, scopes_here
from kmd.reports.check.references import broken_references
from kmd.reports.check.versions import config_after, config_before, consult_after, consult_before
from kmd.rules.finding import ERROR, WARNING, Finding
from kmd.system.checkout import current_branch
from kmd.system.diffs import Diff
from kmd.system.files import DOT_KMD
from kmd.system.ignored import ignored_under
from kmd.system.paths import holds, paths_from, real, shortened
from kmd.text.secrets import redacted

SEVERITIES = (ERROR, WARNING, NOTICE)


class Remark(NamedTuple):
    """A finding of `check`. Its paths start at the checkout's top, and a commit's message has none."""

    path: str | None
    line: int | None
    rule: str
    severity: str
    message: str
    others: Sequence[str] = ()  # the paths that the message lists


class Decision(NamedTuple):
    path: str  # from the vault
    title: str
    files: list[str]
    changed: bool
    marks: list[str]


class Report(NamedTuple):
    top: str
    root: str
    findings: list[Remark]
    pages: list[Decision]
    files: int
    judged: int  # rules
    skipped: list[str]
    excused: int  # lines


def collect(diff: Diff, root: str, warn: Callable[[str], None]) -> Report:
    config, branch = config_after(diff, root), current_branch(diff.top)
    scope = hook_scope(config, None, diff.top, warn)
    scopes_here(config, scope, diff.top, warn)
    rules, notices = _rules(diff, config, scope, warn)
    judged = [rule for rule in rules if can_judge(rule.trigger, branch)]
    found = breaches(diff, judged, branch)
    pages, in_vault = _from_vault(diff, config, scope)
    findings = [*_worded([it for it in found if not it.is_excused]), *in_vault, *notices]
    findings = [it._replace(message=redacted(it.message)) for it in findings]
    findings.sort(key=lambda it: (SEVERITIES.index(it.severity), it.path or "", it.line or 0, it.rule))
    ids = {rule.trigger.id for rule in judged}
    skipped = sorted({rule.trigger.id for rule in rules if not rule.is_former} - ids)
    excused = len({(it.path, it.line) for it in found if it.is_excused})
    return Report(diff.top, root, findings, pages, len(diff.entries), len(ids), skipped, excused)


def _rules(
    diff: Diff, config: Config, scope: str | None, warn: Callable[[str], None]
) -> tuple[list[Rule], list[Remark]]:
    """Return the rules after the diff and before it, so that it cannot lift one that it breaks."""
    configs = [config]

    @cache
    def load(root: str) -> Config | None:
        try:
            configs.append(config_after(diff, root))
        except ConfigError as error:
            warn(f"the triggers of another vault are skipped: {error}")
            return None
        return configs[-1]

    rules = rules_for(config, scope, diff.top, diff.paths, load)
    edited = [each for each in configs if _name(diff, each, CONFIG_FILE) in diff.entries]
    before = cache(partial(config_before, diff))
    if edited:
        earlier, known = before(config.root) or config, {*map(identity, rules)}
        scope = hook_scope(earlier, None, diff.top, lambda _: None)
        former = rules_for(earlier, scope, diff.top, diff.paths, before)
        rules += [rule._replace(is_former=True) for rule in former if identity(rule) not in known]
    notices = [notice for each in edited for notice in _trigger_changes(diff, before(each.root), each)]
    return rules, [*notices, *_vault_changes(diff)]


def _vault_changes(diff: Diff) -> Iterator[Remark]:
    """Note a vault with triggers that the diff deletes, and a change to the file that names a vault."""
    for path, entry in diff.entries.items():
        folder, _, name = path.rpartition("/")
        if f"/{path}".endswith(f"/{DOT_KMD}/config.yaml"):
            yield Remark(path, 1, "triggers-changed", NOTICE, "The diff may change which vault applies.")
        elif name == CONFIG_FILE and entry.deleted_blob:
            earlier = config_before(diff, os.path.join(diff.top, folder))
            if earlier and (ids := [it.id for _, it in declared(earlier)]):
                message = f"The diff changes the triggers: it removes {', '.join(ids)}."
                yield Remark(path, 1, "triggers-changed", NOTICE, message)


def _trigger_changes(diff: Diff, earlier: Config | None, config: Config) -> Iterator[Remark]:
    old = {it.name: it for _, it in declared(earlier)} if earlier else {}
    new = {it.name: (place, it) for place, it in declared(config)}
    changed = [name for name, (_, it) in new.items() if name in old and old[name] != it]
    groups = {
        "removes": [it.id for name, it in old.items() if name not in new],
        "changes": [old[name].id for name in changed],
        "adds": [it.id for name, (_, it) in new.items() if name not in old],
    }
    if parts := [f"{verb} {', '.join(ids)}" for verb, ids in groups.items() if ids]:
        line = config.line_of(*new[changed[0]][0]) if changed else 1
        message = f"The diff changes the triggers: it {'; '.join(parts)}."
        yield Remark(_name(diff, config, CONFIG_FILE), line, "triggers-changed", NOTICE, message)


def _worded(found: list[Breach]) -> list[Remark]:
    """Word each breach once. A rule's former version speaks only where it is stricter."""
    worded: dict[object, Remark] = {}
    for breach in sorted(found, key=lambda it: (SEVERITIES.index(it.severity), it.rule.is_former)):
        trigger = breach.rule.trigger
        message = trigger.message.strip()
        if breach.doubt:
            message = f"kmd could not judge this rule, as {breach.doubt}: {message}"
        if breach.path is None:
            message += f" (commit {breach.text})"
        if breach.rule.is_former:
            message += " (The rule as it was before this diff. To relax it, land that change first.)"
        remark = Remark(breach.path, breach.line, trigger.id, breach.severity, message)
        worded.setdefault((trigger.name, breach.path, breach.line, breach.text), remark)
    return list(worded.values())


def _from_vault(diff: Diff, config: Config, scope: str | None) -> tuple[list[Decision], list[Remark]]:
    def question(snapshot: Snapshot) -> tuple[list[GoverningPage], list[Finding], list[Finding]]:
        pages = build_export(snapshot).candidates(None)
        return pages, snapshot.errors, list(broken_references(diff, snapshot))

    if not diff.entries:
        return [], []
    pages, errors, broken = consult_after(diff, config, question)
    governing = governed_files(_placed(config, scope, diff.top), pages, diff.top, diff.paths)
    errors = errors if holds(diff.top, config.root) else []
    named = {page.path for page, _ in governing} | {it.path for it in errors + broken}
    private = _ignored(diff, config, named)
    findings = _new_among(diff, config, [it for it in errors if it.path not in private])
    if diff.merged:
        findings = _new_among(diff.merged, config, findings)
    findings += [it for it in broken if it.path not in private]
    decisions = [
        Decision(
            page.path,
            redacted(page.title),
            paths,
            _name(diff, config, page.path) in diff.entries,
            _marks(page),
        )
        for page, paths in governing
        if page.path not in private
    ]
    decisions.sort(key=lambda it: (len(it.files), it.path))
    return decisions, [_as_remark(diff, config, it) for it in findings]


def _as_remark(diff: Diff, config: Config, finding: Finding) -> Remark:
    others = paths_from(diff.top, config.root, finding.other_paths)
    return Remark(_name(diff, config, finding.path), *finding.details(config.root, diff.top), others)


def _placed(config: Config, scope: str | None, top: str) -> Config:
    """Take the checkout for the scope's `repo` if this machine lacks that, as in CI."""
    if not scope or scope not in config.scopes or os.path.isdir(code_root(config, scope, top) or ""):
        return config
    return config._replace(scopes=config.scopes | {scope: config.scopes[scope] | {"repo": top}})


def _ignored(diff: Diff, config: Config, paths: set[str]) -> set[str]:
    """Return the paths that git ignores. Only the untracked are asked about, for speed."""
    if paths and holds(diff.top, config.root):
        place = diff.checkout.name(config.root)
        paths = paths - {it.removeprefix(f"{place}/") for it in diff.checkout.listed("--", place or ".")}
    # The walk has already left out the ignored pages beyond the vault.
    return set(ignored_under(config.root, (path for path in paths if not path.startswith("../"))))


def _marks(page: GoverningPage) -> list[str]:
    return [mark for mark in (page.held.strip(" []"), "drifted" if page.drift else "") if mark]


def _new_among(diff: Diff, config: Config, errors: list[Finding]) -> list[Finding]:
    """Leave out the errors that the base had, on whatever line and under the page's former name."""
    if not (errors and diff.has_base and (earlier := config_before(diff, config.root))):
        return errors
    old = consult_before(diff, earlier, lambda snapshot: snapshot.errors)
    renamed = {entry.old_path: path for path, entry in diff.entries.items()}
    names = (_name(diff, config, it.path) for it in old)
    spare = Counter(
        (renamed.get(name, name), it.rule, it.message) for name, it in zip(names, old, strict=True)
    )
    new = []
    for error in errors:
        spare[key := (_name(diff, config, error.path), error.rule, error.message)] -= 1
        if spare[key] < 0:
            new.append(error)
    return new


def _name(diff: Diff, config: Config, path: str) -> str:
    """Spell a path of the vault from the checkout's top."""
    file = os.path.join(config.root, path)
    file = real(file) if path == CONFIG_FILE else os.path.normpath(file)
    return shortened(file, diff.top)
