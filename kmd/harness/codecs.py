"""A reply in each harness's words."""

import json
from collections.abc import Callable, Sequence

from kmd.harness.event import POSTTOOL, PRETOOL, PROMPT, SESSION_START, STOP, Event
from kmd.harness.reply import Reply, bounded
from kmd.lean_typing import NamedTuple


class Output(NamedTuple):
    stdout: str | None = None
    stderr: Sequence[str] = ()
    status: int = 0


Codec = Callable[[Event, Reply], Output]


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def neutral(event: Event, reply: Reply) -> Output:
    said = _said(reply)
    if event.name == PRETOOL and (reply.objections or said):
        decision = {"decision": "deny", "reason": _text(reply.objections)}
        notes = {"context": bounded(reply.context), "warnings": bounded(reply.warnings)}
        return Output(compact((decision if reply.objections else {"decision": "none"}) | notes))
    if event.name == POSTTOOL:
        return Output(compact(reply.report) if reply.report else None)
    if event.name == STOP and reply.objections:
        return _block(reply)
    if event.name == SESSION_START:
        return _envelope("SessionStart", said)
    # Clients take text that starts like JSON for JSON, and drop it.
    if said.lstrip().startswith(("[", "{")) and event.text("hook_event_name") == "UserPromptSubmit":
        return _envelope("UserPromptSubmit", said)
    return Output(said or None)


def claude(event: Event, reply: Reply) -> Output:
    if "turn_id" in event.payload and event.name == POSTTOOL:  # Codex, under an older registration
        return codex(event, reply)
    if event.name == PRETOOL:
        # Never "allow", which would skip the user's own permission prompt.
        denial = {"permissionDecision": "deny", "permissionDecisionReason": _text(reply.objections)}
        return _envelope("PreToolUse", _said(reply), denial if reply.objections else None)
    if event.name != POSTTOOL:
        return neutral(event, reply)
    if event.text("hook_event_name") == "PostToolUseFailure":
        return _envelope("PostToolUseFailure", _text(reply.objections + reply.context))
    return _block(reply) if reply.objections else _envelope("PostToolUse", _said(reply))


def codex(event: Event, reply: Reply) -> Output:
    if event.name == POSTTOOL:  # a block would replace the tool's result, as if the edit had failed
        return _envelope("PostToolUse", _text(reply.objections + reply.context))
    if event.name == PROMPT:
        return _envelope("UserPromptSubmit", _said(reply))
    return claude(event, reply)


def kiro(event: Event, reply: Reply) -> Output:
    if event.name == PRETOOL and reply.objections:
        return Output(None, bounded(reply.objections), 2)
    return neutral(event, reply) if event.name in (POSTTOOL, STOP) else Output(_said(reply) or None)


def kiro_ide(event: Event, reply: Reply) -> Output:
    return kiro(event, reply) if event.name == PROMPT else neutral(event, reply)


CODECS: dict[str, Codec] = {
    "neutral": neutral,
    "claude": claude,
    "codex": codex,
    "kiro": kiro,
    "kiro-ide": kiro_ide,
}


def _text(lines: Sequence[str]) -> str:
    return "\n".join(bounded(lines))


def _said(reply: Reply) -> str:
    return _text(list(dict.fromkeys(reply.context + reply.warnings)))


def _block(reply: Reply) -> Output:
    return Output(compact({"decision": "block", "reason": _text(reply.objections + reply.context)}))


def _envelope(event_name: str, context: str, denial: dict[str, str] | None = None) -> Output:
    fields = (denial or {}) | ({"additionalContext": context} if context else {})
    return Output(compact({"hookSpecificOutput": {"hookEventName": event_name} | fields}) if fields else None)
