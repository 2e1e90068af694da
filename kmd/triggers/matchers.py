"""The table of matchers: the keys of a trigger that test a prompt or a tool call.

To add one, add its row here and its key to `config/trigger_schema.py`. Each imports what it needs when it
runs, since most events need little.
"""

from collections.abc import Callable, Sequence
from functools import cached_property

from kmd.lean_typing import TYPE_CHECKING, Any, NamedTuple
from kmd.triggers import tools
from kmd.triggers.call import Call
from kmd.triggers.trigger import Trigger

if TYPE_CHECKING:
    from kmd.text.words import Phrases

HIT = "hit"
REGEX, GLOB, WORDS, NAME = "regex", "glob", "words", "name"


class Prompt:
    def __init__(self, text: str) -> None:
        self.text = text.encode(errors="replace").decode()  # JSON can carry half a surrogate pair

    @cached_property
    def phrases(self) -> "Phrases":
        from kmd.text.words import Phrases

        return Phrases(self.text)


class Matcher(NamedTuple):
    key: str
    event: str
    takes: str  # what its values are
    test: Callable[[Any, Sequence[str]], bool]  # takes the Prompt or the Call, and the values
    miss: str = "miss"  # what `--explain` prints when the test fails


def _has_keyword(prompt: Prompt, keywords: Sequence[str]) -> bool:
    return prompt.phrases.has_any(keywords)


def _has_intent(prompt: Prompt, sources: Sequence[str]) -> bool:
    from kmd.triggers import regexes

    return regexes.found(sources, [prompt.text], ignore_case=True)


def _has_tool(call: Call, names: Sequence[str]) -> bool:
    return tools.is_named("|".join(names), call.tool)


def _has_arguments(call: Call, sources: Sequence[str]) -> bool:
    from kmd.triggers import regexes

    # `^(?!.*"cwd")` was written for the JSON, and would match any bare command line.
    typed = [call.line] if call.line and not any(map(regexes.is_negative, sources)) else []
    return regexes.found(sources, [*typed, call.json])


def _has_command(call: Call, sources: Sequence[str]) -> bool:
    if not call.line:
        return False
    from kmd.triggers import regexes

    return regexes.found(sources, call.spellings, as_command=True)


def _names_file(call: Call, globs: Sequence[str]) -> bool:
    if not call.files:
        return False
    from kmd.triggers import paths

    return paths.names_any(call, globs)


def _writes_file(call: Call, globs: Sequence[str]) -> bool:
    if not call.written:
        return False
    from kmd.triggers import paths

    return paths.writes_any(call, globs)


MATCHERS = (
    Matcher("keywords", "prompt", WORDS, _has_keyword),
    Matcher("intent", "prompt", REGEX, _has_intent),
    Matcher("tool", "pretool", NAME, _has_tool, "tool-miss"),
    Matcher("args_match", "pretool", REGEX, _has_arguments, "args-miss"),
    Matcher("files", "pretool", GLOB, _names_file, "files-miss"),
    Matcher("command", "pretool", REGEX, _has_command, "command-miss"),
    Matcher("writes", "pretool", GLOB, _writes_file, "writes-miss"),
)


def matchers_on(event: str) -> list[Matcher]:
    return [matcher for matcher in MATCHERS if matcher.event == event]


def match_call(trigger: Trigger, call: Call) -> str:
    """Return `hit` if every matcher of the trigger does, or else name the first that missed."""
    for matcher in matchers_on("pretool"):
        if (values := trigger.values(matcher.key)) and not matcher.test(call, values):
            return matcher.miss
    return HIT


def match_prompt(trigger: Trigger, prompt: Prompt) -> dict[str, str]:
    """Return `hit`, `miss` or `unset` for each matcher. One hit is enough."""
    verdicts = {}
    for matcher in matchers_on("prompt"):
        if values := trigger.values(matcher.key):
            verdicts[matcher.key] = HIT if matcher.test(prompt, values) else matcher.miss
        else:
            verdicts[matcher.key] = "unset"
    return verdicts
