"""What a harness is. By itself this is the neutral one, whose replies are for people's own scripts."""

import json
import os
import sys
from collections.abc import Mapping, Sequence

from kmd.harness.event import MOST_BYTES, POSTTOOL, PRETOOL, PROMPT, SESSION_START, STOP, Event, parse_payload
from kmd.harness.reply import Output, Reply, bounded, joined
from kmd.lean_typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from pathlib import Path

    from kmd.harness.loading import Loading
    from kmd.triggers.call import Call

PLUGIN = "wiki-sdd"
SERVER = "wiki"
LAUNCH = {"command": "kmd", "args": ["mcp"]}
EVENTS = {
    "SessionStart": SESSION_START,
    "UserPromptSubmit": PROMPT,
    "PreToolUse": PRETOOL,
    "PostToolUse": POSTTOOL,
    "Stop": STOP,
    "SubagentStart": SESSION_START,
}
Payload = dict[str, Any]


class Places(NamedTuple):
    hooks: str
    server: str
    skills: str


class Harness:
    name = "neutral"
    drops_context_at: tuple[str, ...] = ()  # events at which the model may not hear it, so it is held
    releases_held_at: tuple[str, ...] = (PROMPT,)  # after a call, the neutral answer holds only findings
    context_with_denial = True  # whether the model hears a reminder that comes with a denial
    can_ask = False  # whether it can leave a call to the person's approval
    shows_notices = False
    repeats_stop_reason = False  # as a prompt
    runs_others_hooks = False  # so that an event may come once for each registration
    shares_hooks = False  # whether other harnesses run its hooks
    runs_hooks_in_project = False  # wherever the call runs

    def receive(self, name: str) -> Payload:
        """Read one event, as the harness sends it."""
        return parse_payload(sys.stdin.buffer.read(MOST_BYTES + 1))

    def recognises(self, payload: Payload) -> bool:
        """Whether it sent an event, which may have come through another harness's registration."""
        return False

    def translate(self, payload: Payload) -> Payload:
        """Add the keys that Claude Code would have sent, and `failed` for a call that failed."""
        return payload

    def has_failed(self, event: Event) -> bool:
        """Whether a finished shell call failed. It may be slower to tell than `Event.has_failed`."""
        return event.has_failed

    def hears(self, event: Event) -> bool:
        return event.name not in self.drops_context_at

    def loading(self, event: Event, call: "Call", start: str) -> "Loading | None":
        """Say which instruction files it loads by itself, for this call of a session begun in `start`."""
        return None

    def encode(self, event: Event, reply: Reply) -> Output:
        """Put a reply in the harness's words."""
        if event.name == PRETOOL and (reply.objections or reply.said):
            decision = {"decision": "deny", "reason": joined(reply.objections), "rules": reply.rules}
            notes = {"context": bounded(reply.context), "warnings": bounded(reply.warnings)}
            return Output(compact((decision if reply.objections else {"decision": "none"}) | notes))
        if event.name == POSTTOOL:
            return Output(compact(reply.report) if reply.report else None)
        if event.name == STOP and reply.objections:
            return block(reply)
        if event.name == SESSION_START:
            return envelope("SessionStart", reply.said)
        # Clients take text that starts like JSON for JSON, and drop it.
        if reply.said.lstrip().startswith(("[", "{")) and event.text("hook_event_name") == "UserPromptSubmit":
            return envelope("UserPromptSubmit", reply.said)
        return Output(reply.said or None)


class Installable(Harness):
    """A harness that `kmd install` can wire, and `kmd doctor` can check."""

    title: str
    releases_held_at = (PROMPT, POSTTOOL)
    run_with = ""  # the version that the tests drive, unless it is known only from its documents
    sends_back = "Yes"  # whether it sends the agent back at stop
    project: Places
    user: Places
    server: Mapping[str, Any]
    next_step: str
    accepts: tuple[str, ...] = ()  # other values of `--harness` whose denials it acts on
    writers: tuple[str, ...] = ()  # tools that can change a page, each as `name|alias`
    others: tuple[str, ...] = ()  # a sample of the rest, which a gate may name too
    events: Mapping[str, str] = EVENTS
    lists_hooks = False  # one flat list, rather than a list under each event
    hooks_header: Mapping[str, Any] = {}  # what a file of hooks must also say
    guard = "|| exit 0"  # lets the agent work where kmd is not installed
    script = ""  # the plugin that stands in for hooks, where it runs no commands
    servers_key = "mcpServers"
    beside_server: Mapping[str, Any] = {}  # further settings, for the top of the server's file
    signs: tuple[str, ...]  # files in a project or a home that show it to be in use
    program: str
    reads_parents = True  # whether it finds the project's settings when started in a subfolder
    home_variable = ""  # moves the user's `.<name>` folder
    other_hooks: Sequence[str] = ()  # globs of further files that may hold hooks
    plugins_key = ""  # lists the enabled plugins, in any of those files
    hooks_off: tuple[str, bool] | None = None  # the setting and value that switch all hooks off
    needs_trust = False

    def encode(self, event: Event, reply: Reply) -> Output:
        """Put a reply in Claude Code's words, which most harnesses read."""
        if event.name == PRETOOL:
            output = permission(reply, self.can_ask, reply.said if self.hears(event) else "")
        elif event.name == STOP:
            output = block(reply) if reply.objections else Output()
        else:  # after a call, a block would replace the tool's result, as if the call had failed
            output = envelope(self.trigger(event), reply.whole)
        return with_notices(output, reply) if self.shows_notices else output

    def trigger(self, event: Event) -> str:
        """Return the harness's own name for an event."""
        named = (trigger for trigger, name in self.events.items() if name == event.name)
        return event.text("hook_event_name") or next(named)

    def command(self, event: str) -> str:
        """Return the command to register. Codex ties its trust to this text, so a change asks every user."""
        return f"{self.bare_command(event)} {self.guard}"

    def bare_command(self, event: str) -> str:
        return f"kmd hook {event} --harness {self.name}"

    def entry(self, trigger: str, command: str) -> Payload:
        """Return what its settings list, to have one of its events run a command."""
        return {"hooks": [{"type": "command", "command": command}]}

    def path(self, place: str, project: "Path | None") -> "Path":
        """Locate a place in the project or, given none, among the user's own files."""
        from pathlib import Path

        if project:
            return project / place
        if (moved := os.environ.get(self.home_variable)) and place.startswith(f".{self.name}"):
            return Path(moved).expanduser() / place.removeprefix(f".{self.name}/")
        return Path.home() / place

    def paths(self, project: "Path | None") -> "list[Path]":
        """Locate its hooks, its server and its skills."""
        return [self.path(place, project) for place in (self.project if project else self.user)]


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def renamed(payload: Payload, names: Mapping[str, str]) -> Payload:
    return {ours: payload[theirs] for theirs, ours in names.items() if theirs in payload} | payload


def compaction(payload: Payload) -> Payload:
    """Have the event before compaction, which alone has a `trigger`, stand in for a start after it."""
    return {"source": "compact"} if "trigger" in payload else {}


def embedded(value: Any) -> Any:
    """Parse a value that came as the text of a JSON object."""
    try:
        return json.loads(value) if isinstance(value, str) and value.startswith("{") else value
    except ValueError:
        return value


def with_notices(output: Output, reply: Reply) -> Output:
    """Add Claude Code's `systemMessage`, which other harnesses show too, to an answer in JSON."""
    if not reply.notices:
        return output
    return Output(compact(json.loads(output.stdout or "{}") | {"systemMessage": joined(reply.notices)}))


def block(reply: Reply) -> Output:
    return Output(compact({"decision": "block", "reason": reply.whole}))


def envelope(event_name: str, context: str, denial: dict[str, str] | None = None) -> Output:
    """Wrap context or a denial in Claude Code's `hookSpecificOutput`, which other harnesses read too."""
    fields = (denial or {}) | ({"additionalContext": context} if context else {})
    return Output(compact({"hookSpecificOutput": {"hookEventName": event_name} | fields}) if fields else None)


def permission(reply: Reply, can_ask: bool, context: str) -> Output:
    """Answer `PreToolUse`. Never with "allow", which would skip the user's own permission prompt."""
    reason = joined(reply.objections or reply.questions)
    decision = "ask" if can_ask and not reply.objections else "deny"
    fields = {"permissionDecision": decision, "permissionDecisionReason": reason}
    return envelope("PreToolUse", context, fields if reason else None)
