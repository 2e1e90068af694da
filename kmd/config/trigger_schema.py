"""The shape of a trigger."""

from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Discriminator, Field, RootModel, Tag, model_validator

from kmd.config.checking import Count, Path, Strict, Text, by_shape, optional
from kmd.triggers.matchers import MATCHERS, REGEX, matchers_on
from kmd.triggers.regexes import syntax_error
from kmd.triggers.trigger import GATES, listed, message_key

_BY_SHAPE = Discriminator(by_shape, custom_error_type="shape", custom_error_message="has the wrong shape")
_FORMS = {"prompt": "keywords: [release]", "pretool": "runs: git push", "stop": "changed: [src]"}

Globs = Annotated[list[Text], Field(min_length=1)]
Texts = Annotated[Annotated[Text, Tag("<text>")] | Annotated[list[Text], Tag("<list>")], _BY_SHAPE]


class NewerThan(Strict):
    name: Literal["newer-than"]
    fresh: Globs = Field(description="Pages of which one must be the most recently updated.")
    than: Globs = Field(description="Pages to compare them with.")


class Minutes(Strict):
    minutes: Count


class Message(Strict):
    has: Texts = optional("Regexes. The trigger fires on a message that holds one.")
    lacks: Texts = optional("Regexes. The trigger fires on a message that holds none.")


class Unless(Strict):
    ran: Texts = optional("A command, as for `runs`, that has run since the last change.")
    changed: Texts = optional("Globs of files, of which the work has changed one too.")


class Step(Strict):
    run: Text = optional("A shell line.")
    read: Text = optional("A file that is read.")
    edit: Text = optional("A file in which `old` becomes `new`.")
    create: Text = optional("A new file that holds `new`.")
    old: str = optional("The text that an edit replaces.")
    new: str = optional("The text that an edit or a new file brings.")
    tool: Text = optional("Any tool's name.")
    input: dict[str, object] = optional("That tool's input.")

    def problem(self, *, is_call: bool = True) -> str | None:
        given = self.model_fields_set
        if len(given & {"run", "read", "edit", "create", "tool"}) != is_call:
            wanted = "one of run, read, edit, create and tool" if is_call else "only `after` and `branch`"
            call = "run: git commit, " if is_call else ""
            return f"needs {wanted}, as in {{{call}after: [{{edit: src/a.py}}]}}"
        if ("tool" in given) != ("input" in given):
            return "needs `tool` and `input` together"
        if ("old" in given and "edit" not in given) or ("new" in given and not given & {"edit", "create"}):
            return "has text but no file for it; write {edit: src/a.py, old: ..., new: ...}"
        return None


class Situation(Step):
    branch: Text = optional("The branch that is checked out.")
    after: list[Annotated[Annotated[Text, Tag("<text>")] | Annotated[Step, Tag("<mapping>")], _BY_SHAPE]] = (
        optional("The session's earlier steps, in order.")
    )


Example = Annotated[Annotated[Text, Tag("<text>")] | Annotated[Situation, Tag("<mapping>")], _BY_SHAPE]
When = Annotated[Annotated[str, Tag("<text>")] | Annotated[NewerThan, Tag("<mapping>")], _BY_SHAPE]
Dedup = Annotated[
    Annotated[Literal["session", "never"], Tag("<text>")] | Annotated[Minutes, Tag("<mapping>")], _BY_SHAPE
]


class Examples(Strict):
    fires: list[Example] = optional("Prompts, shell lines or steps on which the trigger must fire.")
    passes: list[Example] = optional("Those on which it must not.")


class Trigger(Strict):
    id: Text = Field(description="Unique within its list.")
    on: Literal["prompt", "pretool", "stop"] = Field(description="The event to match.")
    enforce: Literal["inject", "warn", "ask", "block"] = Field(description="What happens on a match.")
    keywords: list[Text] = optional("Words or phrases of a prompt, matched by their stems.")
    intent: list[str] = optional("Regexes tried on a prompt, ignoring case.")
    tool: Texts = optional("A tool's name, `A|B`, or a list.")
    args_match: str = optional("A regex tried on the tool's input.")
    files: list[Text] = optional("Globs tried on the paths that a file tool names.")
    command: Texts = optional("Regexes tried at the start of each command in a shell line.")
    writes: Texts = optional("Globs, from the project root, of files that a call would change.")
    runs: Texts = optional("Commands in words, such as `git push {--force,-f}`. `!` excludes.")
    reads: Texts = optional("Globs, from the project root, of files that a call would show or copy.")
    creates: Texts = optional("Globs, from the project root, of files that a call would bring into being.")
    adds: Texts = optional("Regexes tried on each line that a call adds to a file.")
    lacks: Texts = optional("Regexes, one of which a created file must hold.")
    message: Message = optional("A test of a commit's message, or of a pull request's title and body.")
    branch: Texts = optional("Globs tried on the branch.")
    changed: Texts = optional("Globs of files, of which the session's work has changed one.")
    unless: Unless = optional("What the session can have done to permit the action.")
    page: Text = optional("The page that explains the rule, named as in a wikilink.")
    when: When = optional("The state of the vault in which the action is permitted.")
    text: str = optional("What inject and warn say.")
    reason: str = optional("Why block stops the agent, or ask asks the person.")
    dedup: Dedup = optional("How often it may fire: session, never, or {minutes: N}.")
    examples: Examples = optional("Cases that `kmd validate` runs against the matchers.")

    def conflicts(self) -> Iterator[tuple[Path, str]]:
        keys = [matcher.key for matcher in matchers_on(self.on) if matcher.key != "branch"]
        *others, last = keys = keys or ["changed", "unless"]
        if not any(getattr(self, key) not in (None, []) for key in keys):
            yield (), f"a {self.on} trigger needs {', '.join(others)} or {last}, as in `{_FORMS[self.on]}`"
        if self.on == "prompt" and self.files is not None:
            yield ("files",), "a prompt names no files; remove it, or use `on: pretool`"
        if self.enforce == "ask" and self.on != "pretool":
            yield ("enforce",), "only a tool call can wait for the person; use `on: pretool`, or warn"
        if getattr(self, message := message_key(self.enforce)) is None:
            yield (message,), f"is required with `enforce: {self.enforce}`; add it"
        if self.enforce in GATES and self.dedup is not None:
            yield ("dedup",), f"{'a block' if self.enforce == 'block' else 'ask'} always fires; remove it"
        if self.message and not (self.message.has or self.message.lacks):
            yield ("message",), "needs has or lacks, as in {lacks: '^(feat|fix): '}"
        if self.unless and not (self.unless.ran or self.unless.changed):
            yield ("unless",), "needs ran or changed, as in {ran: make test}"
        yield from self._bad_regexes()
        yield from self._bad_examples()

    def _bad_regexes(self) -> Iterator[tuple[Path, str]]:
        values: dict[Path, str | list[str]] = {
            (it.key,): getattr(self, it.key) for it in MATCHERS if it.takes == REGEX
        }
        values |= {("message", key): value for key, value in self.message or ()}
        for place, value in values.items():
            for position, source in enumerate(listed(value)):
                if problem := syntax_error(source):
                    yield (
                        (*place, position) if isinstance(value, list) else place,
                        f"is not a valid regex: {problem}",
                    )

    def _bad_examples(self) -> Iterator[tuple[Path, str]]:
        for key, examples in self.examples or ():
            for position, example in enumerate(examples or ()):
                if isinstance(example, str):
                    problems = ["is a line; write {after: [{edit: src/a.py}]}"] if self.on == "stop" else []
                else:
                    steps = (step.problem() for step in example.after or () if not isinstance(step, str))
                    problems = [example.problem(is_call=self.on != "stop"), *steps]
                yield from ((("examples", key, position), problem) for problem in problems if problem)


class TriggerList(RootModel):  # type: ignore[type-arg]  # a subscript would build the schema on import
    """A `--triggers` file."""

    model_config = ConfigDict(defer_build=True)
    root: list[Trigger]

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
