"""The calls of kmd that a harness's settings make, whoever wrote them."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from kmd.harness.base import Installable
from kmd.setup.settings import Settings, at

_KMD = re.compile(r"\bkmd\b", re.IGNORECASE)
_OPERATOR = re.compile(r"\d*[|&;<>]")
_ASSIGNMENT = re.compile(r"\w+=")
_CODEC = re.compile(r"--harness[= ](\S+)")
_STARTS = ("startup", "resume", "clear", "compact")
_NOTHING = "(?!)"


class Invocation(NamedTuple):
    name: str  # the harness's event, or the server's name
    program: str
    arguments: list[str]  # those after `kmd hook`, or from `mcp` on
    variables: dict[str, Any]
    matcher: str = ""


def hook_calls(hooks: Any, trigger: str = "", matcher: str = "") -> Iterator[Invocation]:
    """Yield the calls of `kmd hook` in a harness's hooks, whether grouped by event or listed."""
    if isinstance(hooks, list):
        for item in hooks:
            yield from hook_calls(item, trigger, matcher)
    elif isinstance(hooks, dict) and "command" in hooks:
        if call := _call(trigger, hooks, "hook"):
            # One with a condition, or run in the background, can be relied on for no call.
            matcher = _NOTHING if hooks.get("if") or hooks.get("async") else matcher
            yield call._replace(arguments=call.arguments[1:], matcher=matcher)
    elif isinstance(hooks, dict):
        matcher = str(hooks.get("matcher") or matcher)
        for key, item in hooks.items():
            yield from hook_calls(item, trigger or str(hooks.get("trigger", key)), matcher)


def server_calls(servers: Settings) -> Iterator[Invocation]:
    for name in servers:
        if call := _call(name, at(servers, name), "mcp"):
            yield call


def has_right_event(harness: Installable, call: Invocation) -> bool:
    """Whether a hook passes kmd the event that it is registered for."""
    return harness.events.get(call.name) in call.arguments


def has_right_codec(harness: Installable, call: Invocation) -> bool:
    """Whether a pretool hook's `--harness` gives denials in a form that the harness acts on."""
    codec = _CODEC.search(" ".join(call.arguments))
    return harness.events.get(call.name) != "pretool" or bool(codec and codec[1] in harness.accepts)


def missed_by_matchers(harness: Installable, trigger: str, calls: Iterable[Invocation]) -> list[str]:
    """List the tools, or kinds of session start, that kmd needs and none of the matchers lets through."""
    needed = {
        "session-start": _STARTS,
        "pretool": (*harness.writers, *harness.others),
        "posttool": harness.writers,
    }.get(harness.events[trigger], ())
    matchers = [call.matcher for call in calls]
    return [
        names.partition("|")[0]
        for names in needed
        if not any(_matches(matcher, name) for matcher in matchers for name in names.split("|"))
    ]


def _matches(matcher: str, name: str) -> bool:
    if matcher in ("", "*"):
        return True
    if re.fullmatch(r"[\w|, -]+", matcher):
        return name in re.split(r"[|, ]+", matcher)
    try:
        return bool(re.search(matcher, name))
    except re.error:
        return False


def _call(name: str, entry: Settings, command: str) -> Invocation | None:
    line, arguments = str(entry.get("command")), entry.get("args")
    words = [line, *map(str, arguments)] if isinstance(arguments, list) else _split(line)
    while command not in words:  # as under `sh -c`
        if not (inner := next((it for it in words if f" {command}" in it and it != line), None)):
            return None
        words = _split(line := inner)
    before, after = words[: words.index(command)], words[words.index(command) :]
    variables = dict(word.split("=", 1) for word in before if _ASSIGNMENT.match(word))
    launch = [word for word in before if not _ASSIGNMENT.match(word)]
    if not any(map(_KMD.search, launch)):
        return None
    after = list(takewhile(lambda word: not _OPERATOR.match(word), after))
    return Invocation(name, launch[0], after, at(entry, "env") | variables)


def _split(line: str) -> list[str]:
    try:
        return shlex.split(line.replace(os.sep, "/"))
    except ValueError:  # no shell would run it either
        return []
