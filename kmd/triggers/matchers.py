"""The table of matchers: the keys of a trigger that test a prompt or a tool call.

To add one, add its row here and its key to `config/trigger_schema.py`. Each imports what it needs when it
runs, since most events need little.
"""

from collections.abc import Callable, Sequence
from functools import cached_property

from kmd.lean_typing import TYPE_CHECKING, Any
from kmd.triggers import tools
from kmd.triggers.call import Call
from kmd.triggers.trigger import Trigger

if TYPE_CHECKING:
    from kmd.shell.commands import Command
    from kmd.text.words import Phrases
    from kmd.triggers.changes import Offence

HIT = "hit"
REGEX, GLOB, WORDS, NAME, COMMAND, MESSAGE = "regex", "glob", "words", "name", "command", "message"
_NOT_PLAIN = str.maketrans("*?/\\~", "     ")


class Prompt:
    def __init__(self, text: str) -> None:
        self.text = text.encode(errors="replace").decode()  # JSON can carry half a surrogate pair

    @cached_property
    def phrases(self) -> "Phrases":
        from kmd.text.words import Phrases

        return Phrases(self.text)


class Matcher:
    def __init__(
        self,
        key: str,
        events: str,
        takes: str,  # what its values are
        test: Callable[[Any, Trigger], bool],  # takes the Prompt or the Call
        wording: str | dict[str, str],  # its part of a trigger's description
    ) -> None:
        self.key, self.events, self.takes, self.test, self.wording = key, events.split(), takes, test, wording


def _has_keyword(prompt: Prompt, trigger: Trigger) -> bool:
    return prompt.phrases.has_any(trigger.values("keywords"))


def _has_intent(prompt: Prompt, trigger: Trigger) -> bool:
    from kmd.triggers import regexes

    return regexes.found(trigger.values("intent"), [prompt.text], ignore_case=True)


def _has_tool(call: Call, trigger: Trigger) -> bool:
    return tools.is_named("|".join(trigger.values("tool")), call.tool, call.jobs)


def _has_arguments(call: Call, trigger: Trigger) -> bool:
    from kmd.triggers import regexes

    sources = trigger.values("args_match")
    # `^(?!.*"cwd")` was written for the JSON, and would match any bare command line.
    typed = [call.line] if call.line and not any(map(regexes.is_negative, sources)) else []
    return regexes.found(sources, [*typed, call.json])


def _has_command(call: Call, trigger: Trigger) -> bool:
    if not call.line:
        return False
    from kmd.triggers import regexes

    return regexes.found(trigger.values("command"), call.spellings, as_command=True)


def _runs(call: Call, trigger: Trigger) -> bool:
    return bool(commands_running(call, trigger.values("runs")))


def _names_file(call: Call, trigger: Trigger) -> bool:
    if not _may_cover(call, trigger.values("files"), call.files):
        return False
    from kmd.triggers import paths

    return paths.names_any(call, trigger.values("files"))


def _reads(call: Call, trigger: Trigger) -> bool:
    if _any_covered(call, trigger.values("reads"), call.read, wild=call.read != call.files):
        return True
    if not any(command.program in ("grep", "egrep", "fgrep", "rg") for command in call.commands):
        return False
    from kmd.triggers.searches import shows_line_of

    return shows_line_of(call, trigger.values("reads"))


def _writes(call: Call, trigger: Trigger) -> bool:
    return _any_covered(call, trigger.values("writes"), call.written, wild=bool(call.line))


def _creates(call: Call, trigger: Trigger) -> bool:
    globs = trigger.values("creates")
    is_possible = bool(call.written) if call.line else _may_cover(call, globs, call.written)
    return is_possible and _any_covered(call, globs, call.created, wild=False)


def _any_covered(call: Call, globs: Sequence[str], touched: list[str], *, wild: bool) -> bool:
    if not _may_cover(call, globs, touched):
        return False
    from kmd.triggers import paths

    return paths.any_covered(call, globs, touched, wild=wild)


def _may_cover(call: Call, globs: Sequence[str], touched: list[str]) -> bool:
    """Whether the paths hold the plain text of some glob. Most do not, which spares loading the matcher."""
    if not touched:
        return False
    if not {*"".join(touched)}.isdisjoint("*?["):
        return True
    text = " ".join(spelt for path in touched for spelt in call.spellings_of(path))
    for glob in globs:
        plain = _without_groups(glob).partition("[")[0].translate(_NOT_PLAIN).split()
        if glob[:1] != "!" and (
            ".." in plain or all(part in text for part in plain if part != "." and ":" not in part)
        ):
            return True
    return False


def _without_groups(pattern: str) -> str:
    """Put `*` for all from the first brace to the last."""
    before, brace, rest = pattern.partition("{")
    return f"{before}*{rest.rpartition('}')[2]}" if brace else pattern


def _offends(call: Call, trigger: Trigger) -> bool:
    return any(not offence.is_excused for offence in offences_of(call, trigger))


def _breaks_message_rule(call: Call, trigger: Trigger) -> bool:
    if not (call.line and any(program in call.line for program in ("git", "gh", "glab"))):
        return False
    from kmd.triggers.changes import breaks_message_rule
    from kmd.triggers.messages import messages

    found = messages(call, selected_commands(call, trigger, call.spelt_out), is_named=trigger.names_commands)
    return any(breaks_message_rule(trigger, message) for message in found)


def _is_on_branch(call: Call, trigger: Trigger) -> bool:
    from kmd.text.globs import Globs
    from kmd.triggers.branches import branches

    wanted = Globs(trigger.values("branch"))
    return any(branch and branch in wanted for branch in branches(call, trigger))


# The cheap ones come first, since a call's first miss ends the work on a trigger.
MATCHERS = (
    Matcher("keywords", "prompt", WORDS, _has_keyword, "has the words {}"),
    Matcher("intent", "prompt", REGEX, _has_intent, "matches {}"),
    Matcher("tool", "pretool", NAME, _has_tool, "uses {}"),
    Matcher("runs", "pretool", COMMAND, _runs, "runs {}"),
    Matcher("args_match", "pretool", REGEX, _has_arguments, "has input matching {}"),
    Matcher("files", "pretool", GLOB, _names_file, "names {}"),
    Matcher("command", "pretool", REGEX, _has_command, "runs a command matching {}"),
    Matcher("reads", "pretool", GLOB, _reads, "reads {}"),
    Matcher("writes", "pretool", GLOB, _writes, "writes {}"),
    Matcher("creates", "pretool", GLOB, _creates, "creates {}"),
    Matcher("adds", "pretool", REGEX, _offends, "adds a line matching {}"),
    Matcher("lacks", "pretool", REGEX, _offends, "leaves a new file without {}"),
    Matcher(
        "message",
        "pretool",
        MESSAGE,
        _breaks_message_rule,
        {"has": "has {} in its message", "lacks": "lacks {} in its message"},
    ),
    Matcher("branch", "pretool stop", GLOB, _is_on_branch, "on the branch {}"),
)


def matchers_on(event: str) -> list[Matcher]:
    return [matcher for matcher in MATCHERS if event in matcher.events]


def match_call(trigger: Trigger, call: Call) -> str:
    """Return `hit` if every matcher of the trigger does, or else name the first that missed.

    A regex's timeout is raised only if no other matcher misses.
    """
    timeout = None
    for matcher in [it for it in MATCHERS if it.key in trigger.written and trigger.on in it.events]:
        try:
            if trigger.written[matcher.key] != [] and not matcher.test(call, trigger):
                return f"{matcher.key.removesuffix('_match')}-miss"
        except TimeoutError as error:
            timeout = error
    if timeout:
        raise timeout
    return HIT


def commands_running(
    call: Call, written: Sequence[str], among: "list[Command] | None" = None
) -> "list[Command]":
    """Return the call's commands that match commands in words. Most lines need no parsing to tell."""
    if not may_run(call, written):
        return []
    from kmd.triggers.runs import matching

    return matching(written, call.commands if among is None else among)


def may_run(call: Call, written: Sequence[str]) -> bool:
    """Whether the line holds the first plain words of some pattern."""
    if not (line := call.line):
        return False
    openings = (_without_groups(each).split()[:2] for each in written if each[:1] != "!")
    return any(all(it in line for it in words if it.isalpha() and it != "run") for words in openings)


def selected_commands(call: Call, trigger: Trigger, among: "list[Command] | None" = None) -> "list[Command]":
    """Return the commands that the trigger's `runs` or `command` matches, or all if it has neither."""
    commands = call.commands if among is None else among
    if written := trigger.values("runs"):
        return commands_running(call, written, commands)
    if sources := trigger.values("command"):
        from kmd.triggers import regexes

        return [it for it in commands if regexes.found(sources, it.spellings(), as_command=True)]
    return commands


def offences_of(call: Call, trigger: Trigger) -> "list[Offence]":
    """Apply a trigger's `adds` and `lacks` to a call. Without globs they hold for all of the project."""
    if not (call.written or (call.line and "apply" in call.line)):
        return []
    from kmd.triggers import changes, paths

    covers = paths.selector(call)
    has_globs = any(map(trigger.values, ("writes", "creates", "files")))
    # Text that comes in from outside the project has not just moved.
    ours = [it for it in call.changes if covers(["**"], it.path) or (has_globs and it.added)]
    return changes.offences(trigger, ours, covers)


def match_prompt(trigger: Trigger, prompt: Prompt) -> dict[str, str]:
    """Return `hit`, `miss` or `unset` for each matcher. One hit is enough."""
    verdicts = {}
    for matcher in matchers_on("prompt"):
        if trigger.values(matcher.key):
            verdicts[matcher.key] = HIT if matcher.test(prompt, trigger) else "miss"
        else:
            verdicts[matcher.key] = "unset"
    return verdicts
