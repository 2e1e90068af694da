"""Judge a diff by triggers, with the matchers that judge a tool call."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from kmd.reports.check.owners import Rule
from kmd.rules.finding import ERROR, WARNING
from kmd.system.diffs import Diff, Piece
from kmd.text.globs import Globs
from kmd.triggers import regexes
from kmd.triggers.call import Call
from kmd.triggers.changes import FileChange, Message, breaks_message_rule, offences
from kmd.triggers.matchers import HIT, match_call
from kmd.triggers.paths import selector
from kmd.triggers.trigger import Trigger, listed

NOTICE = "notice"
TEXT, MESSAGE, PAIR, WRITE = "text", "message", "pair", "write"  # what a trigger can be judged by

_OF_A_CALL = ("tool", "args_match", "command", "runs")
_OF_FILES = ("writes", "creates", "files")
_SHARING = ("git commit", "git push", "gh pr create")
_BY_GIT = ("fixup! ", "squash! ", "amend! ", 'Revert "', 'Reapply "')  # subjects that git writes
_BATCH = 2 << 20  # bytes of a diff that are matched together
_LINES_AT_ONCE = 2000  # under one time limit
_MOST_MATCHES = 50_000


class Breach(NamedTuple):
    rule: Rule
    path: str | None  # None for a commit's message
    line: int | None
    text: str = ""  # the line, or the commit's id and subject
    is_excused: bool = False
    doubt: str = ""  # why the rule could not be judged

    @property
    def severity(self) -> str:
        trigger = self.rule.trigger
        if trigger.enforce == "inject" or basis(trigger) == WRITE:
            return NOTICE
        return ERROR if trigger.blocks else WARNING


def basis(trigger: Trigger) -> str | None:
    """Say what in a diff can break a trigger. None if it needs a session."""
    written = trigger.written
    if trigger.on == "prompt" or trigger.awaited or "when" in written or "reads" in written:
        return None
    has_globs = any(map(trigger.values, _OF_FILES))
    if "message" in written and trigger.on == "pretool":
        is_plain = not (has_globs or trigger.judges_text)
        return MESSAGE if is_plain and _takes(trigger, lines=_SHARING[:1]) else None
    if trigger.on == "pretool" and (trigger.judges_text or has_globs):
        if not _takes(trigger, tools=("Write", "Edit")):
            return None
        if trigger.judges_text:
            return TEXT
        if "unless" not in written:
            return WRITE if trigger.values("writes") or trigger.values("creates") else None
        return PAIR
    return PAIR if "unless" in written and (trigger.on == "stop" or _takes(trigger, lines=_SHARING)) else None


def _takes(trigger: Trigger, *, lines: Sequence[str] = (), tools: Sequence[str] = ()) -> bool:
    """Whether the keys that pick out calls take in one of these shell lines or tools."""
    if not any(map(trigger.values, _OF_A_CALL)):
        return True
    calls = [*(("Bash", {"command": line}) for line in lines), *((tool, {}) for tool in tools)]
    picking = _only(trigger, *_OF_A_CALL)
    try:
        return any(match_call(picking, Call(*call, os.sep, lambda: [os.sep])) == HIT for call in calls)
    except regexes.Unusable:
        return False


def can_judge(trigger: Trigger, branch: str | None) -> bool:
    return bool(basis(trigger)) and bool(branch or not trigger.values("branch"))


def breaches(diff: Diff, rules: Sequence[Rule], branch: str | None) -> list[Breach]:
    """Apply the rules, each of which `can_judge`."""
    files, commits = _Files(diff, diff.paths), cache(diff.commits)
    on_branch = cache(lambda: _Files(diff, diff.branch_paths))
    found: list[Breach] = []
    searches = []
    for rule in rules:
        trigger, kind = rule.trigger, basis(rule.trigger)
        if not files.is_due(rule) or ("branch" in trigger.written and not _is_on(trigger, branch)):
            continue
        if kind == TEXT:
            searches.append(_Search(rule, {*files.selected(rule)}))
        elif kind == MESSAGE:
            for commit in commits(rule.within):
                found += _judge_message(rule, commit.id, Message(commit.message))
        elif kind == WRITE:
            found += [Breach(rule, path, 1) for path in files.selected(rule)]
        else:
            changed = files.matching(rule, trigger.values("changed") or ["**"])
            chosen = files.selected(rule) if any(map(trigger.values, _OF_FILES)) else changed
            if chosen and not on_branch().meets_unless(rule):
                found.append(Breach(rule, chosen[0], 1))
    return found + _search(diff, [search for search in searches if search.paths])


def _is_on(trigger: Trigger, branch: str | None) -> bool:
    return not trigger.values("branch") or (branch or "") in Globs(trigger.values("branch"))


def _judge_message(rule: Rule, id: str, message: Message) -> list[Breach]:
    if message.text.startswith(_BY_GIT):
        return []
    breach = Breach(rule, None, None, f"{id[:7]} {message.text.partition(chr(10))[0]}")
    try:
        return [breach] if breaks_message_rule(rule.trigger, message) else []
    except regexes.Unusable as error:
        return [breach._replace(doubt=str(error))]


class _Files:
    """A diff's paths, as each rule's globs see them."""

    def __init__(self, diff: Diff, paths: list[str]) -> None:
        self._diff, self._paths = diff, paths
        self._found: dict[tuple[str, ...], list[str]] = {}

    def matching(self, rule: Rule, globs: Sequence[str]) -> list[str]:
        if (key := (rule.start, rule.within, *globs)) not in self._found:
            top, start = self._diff.top, rule.start
            seen = [it for it in self._paths if it.startswith(rule.within)] if rule.within else self._paths
            if any(os.path.isabs(it.lstrip("!")) or it.lstrip("!")[:2] == "~/" for it in globs):
                covers = selector(Call("", {}, top, lambda: [os.path.normpath(os.path.join(top, start))]))
                self._found[key] = [path for path in seen if covers(globs, os.path.join(top, path))]
            else:
                names = [path[len(start) :] for path in seen] if start else seen
                self._found[key] = [start + name for name in Globs(globs).among(names)]
        return self._found[key]

    def selected(self, rule: Rule) -> list[str]:
        """List the paths that `writes`, `creates` and `files` all take in."""
        first, *others = [globs for globs in map(rule.trigger.values, _OF_FILES) if globs] or [["**"]]
        sets = [{*self.matching(rule, globs)} for globs in others]
        sets += [self._created] if rule.trigger.values("creates") else []
        paths = self.matching(rule, first)
        return sorted({*paths}.intersection(*sets)) if sets else paths

    def is_due(self, rule: Rule) -> bool:
        """Whether neither `changed` nor `unless` holds the rule back."""
        changed = rule.trigger.values("changed")
        return bool(not changed or self.matching(rule, changed)) and not self.meets_unless(rule)

    def meets_unless(self, rule: Rule) -> bool:
        also = listed(rule.trigger.written.get("unless", {}).get("changed"))
        return bool(also and self.matching(rule, also))

    @cached_property
    def _created(self) -> set[str]:
        return {path for path, entry in self._diff.entries.items() if not entry.old_path}


class _Search:
    """One rule's `adds` and `lacks`, over a diff too large to hold. It keeps only the lines that match."""

    def __init__(self, rule: Rule, paths: set[str]) -> None:
        self.rule, self.paths = rule, paths
        self.hits: list[FileChange] = []
        self._found: list[Breach] = []
        self._count = 0
        self._lacking: dict[str, bool] = {}  # whether each is excused

    def take(self, batch: dict[str, FileChange]) -> None:
        trigger = self.rule.trigger
        changes = [batch[path] for path in batch.keys() & self.paths]
        try:
            if trigger.values("lacks"):
                changes = self._still_lacking(changes)
                if not trigger.values("adds"):
                    return
            texts = [text for change in changes for _, text in change.added]
            parts = (texts[at : at + _LINES_AT_ONCE] for at in range(0, len(texts), _LINES_AT_ONCE))
            matched = {text for part in parts for text in regexes.matching(trigger.values("adds"), part)}
        except regexes.Unusable as error:
            self._give_up(changes[0].path, str(error))
            return
        for change in changes if matched else ():
            if lines := [line for line in change.added if line[1] in matched]:
                self.hits.append(FileChange(change.path, lines, ()))
                self._count += len(lines)
        if self._count > _MOST_MATCHES:
            self._give_up(self.hits[0].path, f"more than {_MOST_MATCHES:,} lines match")

    def _still_lacking(self, changes: list[FileChange]) -> list[FileChange]:
        """Keep the files in which `lacks` has found nothing yet. A large one comes in several batches."""
        lacking = {it.path: it.is_excused for it in offences(_only(self.rule.trigger, "lacks"), changes)}
        for path in (change.path for change in changes):
            was_excused = self._lacking.pop(path, False)
            if path in lacking:
                self._lacking[path] = was_excused or lacking[path]
            else:
                self.paths.discard(path)
        self.hits = [hit for hit in self.hits if hit.path in self.paths]
        return [change for change in changes if change.path in lacking]

    def finish(self, removed: Counter[tuple[str, str]]) -> list[Breach]:
        """`removed` counts, by path and text, the lines that may only have moved."""
        if not self.rule.trigger.values("adds"):
            return self._found + [Breach(self.rule, path, 1, "", it) for path, it in self._lacking.items()]
        ours = (it for it in removed.items() if self.hits and it[0][0].startswith(self.rule.within))
        gone = FileChange("", (), [text for (_, text), count in ours for _ in range(min(count, self._count))])
        try:
            found = offences(_only(self.rule.trigger, "adds"), [*self.hits, gone])
        except regexes.Unusable as error:
            self._give_up(self.hits[0].path, str(error))
            return self._found
        return self._found + [Breach(self.rule, it.path, it.line, it.text, it.is_excused) for it in found]

    def _give_up(self, path: str, doubt: str) -> None:
        self._found.append(Breach(self.rule, path, 1, doubt=doubt))
        self.paths, self.hits = set(), []


def _search(diff: Diff, searches: list[_Search]) -> list[Breach]:
    for batch in _batches(diff) if searches else ():
        for search in searches:
            search.take(batch)
    # Only now is it known which removed lines matter, so the diff is read again.
    texts = {text.strip() for search in searches for hit in search.hits for _, text in hit.added}
    pieces = diff.pieces() if texts else ()
    removed = Counter((it.path, text) for it in pieces for text in it.removed if text.strip() in texts)
    return [breach for search in searches for breach in search.finish(removed)]


def _batches(diff: Diff) -> Iterator[dict[str, FileChange]]:
    batch: dict[str, FileChange] = {}
    size = 0
    for piece in diff.pieces():
        if piece.path in batch:  # it is large, or became another kind of file
            yield batch
            batch, size = {}, 0
        batch[piece.path] = _as_change(diff, piece)
        if (size := size + piece.size) > _BATCH:
            yield batch
            batch, size = {}, 0
    yield batch


def _as_change(diff: Diff, piece: Piece) -> FileChange:
    change = FileChange(piece.path, piece.added, (), is_created=not diff.entries[piece.path].old_path)
    change.is_whole = piece.is_known
    return change


def _only(trigger: Trigger, *keys: str) -> Trigger:
    return trigger._replace(written={key: trigger.written[key] for key in keys if key in trigger.written})
