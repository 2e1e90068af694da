"""The shape of a trigger."""

from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import Discriminator, Field, RootModel, Tag, model_validator

from kmd.config.checking import Count, Path, Strict, Text, by_shape, optional
from kmd.triggers.matchers import MATCHERS, REGEX, matchers_on
from kmd.triggers.regexes import syntax_error
from kmd.triggers.trigger import listed

_BY_SHAPE = Discriminator(by_shape, custom_error_type="shape", custom_error_message="has the wrong shape")

Globs = Annotated[list[Text], Field(min_length=1)]
Texts = Annotated[Annotated[Text, Tag("<text>")] | Annotated[list[Text], Tag("<list>")], _BY_SHAPE]


class NewerThan(Strict):
    name: Literal["newer-than"]
    fresh: Globs = Field(description="Pages of which one must be the most recently updated.")
    than: Globs = Field(description="Pages to compare them with.")


class Minutes(Strict):
    minutes: Count


class ToolCall(Strict):
    tool: Text
    input: dict[str, object]


Example = Annotated[Annotated[Text, Tag("<text>")] | Annotated[ToolCall, Tag("<mapping>")], _BY_SHAPE]
When = Annotated[Annotated[str, Tag("<text>")] | Annotated[NewerThan, Tag("<mapping>")], _BY_SHAPE]
Dedup = Annotated[
    Annotated[Literal["session", "never"], Tag("<text>")] | Annotated[Minutes, Tag("<mapping>")], _BY_SHAPE
]


class Examples(Strict):
    fires: list[Example] = optional("Prompts, shell lines or tool calls that the trigger must match.")
    passes: list[Example] = optional("Those that it must not match.")


class Trigger(Strict):
    id: Text = Field(description="Unique within its list.")
    on: Literal["prompt", "pretool"] = Field(description="The event to match.")
    enforce: Literal["inject", "warn", "block"] = Field(description="What happens on a match.")
    keywords: list[Text] = optional("Words or phrases of a prompt, matched by their stems.")
    intent: list[str] = optional("Regexes tried on a prompt, ignoring case.")
    tool: Texts = optional("A tool's name, `A|B`, or a list.")
    args_match: str = optional("A regex tried on the tool's input.")
    files: list[Text] = optional("Globs tried on the paths that a file tool names.")
    command: Texts = optional("Regexes tried at the start of each command in a shell line.")
    writes: list[Text] = optional("Globs, from the project root, of files that a call would change.")
    when: When = optional("The state of the vault in which the action is permitted.")
    text: str = optional("What inject and warn say.")
    reason: str = optional("Why block denies the call.")
    dedup: Dedup = optional("How often it may fire: session, never, or {minutes: N}.")
    examples: Examples = optional("Cases that `kmd validate` runs against the matchers.")

    def conflicts(self) -> Iterator[tuple[Path, str]]:
        *others, last = keys = [matcher.key for matcher in matchers_on(self.on)]
        if not any(listed(getattr(self, key)) for key in keys):
            yield (), f"a {self.on} trigger needs {', '.join(others)} or {last}"
        if self.on == "prompt" and self.files is not None:
            yield ("files",), "a prompt names no files; remove it, or use `on: pretool`"
        message = "reason" if self.enforce == "block" else "text"
        if getattr(self, message) is None:
            yield (message,), f"is required with `enforce: {self.enforce}`; add it"
        if self.enforce == "block" and self.dedup is not None:
            yield ("dedup",), "a block always fires; remove it"
        for key in (matcher.key for matcher in MATCHERS if matcher.takes == REGEX):
            for position, source in enumerate(listed(getattr(self, key))):
                if problem := syntax_error(source):
                    place = (key, position) if isinstance(getattr(self, key), list) else (key,)
                    yield place, f"is not a valid regex: {problem}"


class TriggerList(RootModel[list[Trigger]]):
    """A `--triggers` file."""

    @model_validator(mode="after")
    def _agrees(self) -> Self:
        for position, trigger in enumerate(self.root):
            for place, problem in trigger.conflicts():
                raise ValueError(f"{'.'.join(map(str, (position, *place)))}: {problem}")
        return self


def list_conflicts(triggers: list[Trigger]) -> Iterator[tuple[Path, str]]:
    seen: set[str] = set()
    for position, trigger in enumerate(triggers):
        if trigger.id in seen:
            yield (position, "id"), f'"{trigger.id}" is already in this list; rename one'
        seen.add(trigger.id)
        for place, problem in trigger.conflicts():
            yield (position, *place), problem
