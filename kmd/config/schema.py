"""The shape of `vault.yaml`."""

import json
from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Discriminator, Field, Tag
from pydantic.json_schema import GenerateJsonSchema

from kmd.config.checking import Count, Path, Strict, Switch, Text, by_shape, optional
from kmd.config.rule_ids import RULE_IDS
from kmd.config.trigger_schema import Trigger, list_conflicts
from kmd.text.spelling import suggest


class Scope(Strict):
    status: str = Field(description="Free text, such as active.")
    repo: str = optional("The scope's checkout. Work inside it selects this scope.")
    methodology: str = optional("One of `methodologies`.")


class Kind(Strict):
    name: str
    signal: str = Field(description="When to choose this kind.")
    where: str = Field(description="Where its pages go. Shown, never enforced.")


KindEntry = Annotated[
    Annotated[str, Tag("<text>")] | Annotated[Kind, Tag("<mapping>")],
    Discriminator(by_shape, custom_error_type="shape", custom_error_message="must be a name or a mapping"),
]


class LibraryPages(Strict):
    glob: Text = Field(description="The pages, from the vault's root.")
    kind: Text = optional("Their kind, such as adr.")
    scope: Text = optional("Their scope. By default, the one whose `repo` holds them.")
    applies_to: list[Text] = optional("Globs of the code that they govern.")


LibraryEntry = Annotated[
    Annotated[Text, Tag("<text>")] | Annotated[LibraryPages, Tag("<mapping>")],
    Discriminator(by_shape, custom_error_type="shape", custom_error_message="must be a glob or a mapping"),
]


class Tags(Strict):
    canonical: list[str] = Field(description="Tags to prefer. Pages may use others.")
    aliases: dict[str, str] = Field(description="Tags to avoid, each with the one to use.")


class Reason(Strict):
    reason: Text = optional("Opens the list of errors to fix.")


class Wording(Strict):
    text: Text = optional("Replaces the default wording.")


class Resync(Reason, Wording):
    pass


class BuiltinHooks(Strict):
    resync: Resync = optional("After a write to the vault.")
    handoff_gate: Reason = optional("At stop, while the vault has errors.", alias="handoff-gate")
    orient: Wording = optional("At the start of a conversation.")
    reorient: Wording = optional("After compaction.")


class Recall(Strict):
    budget: Count = optional("The most bytes of pointers to add to one prompt.")


class Capture(Strict):
    remind: Switch = optional("At stop, ask once to record what the work settled.")


class Search(Strict):
    semantic: Switch = optional("Also search by meaning. Needs the `semantic` extra.")


class VaultFile(Strict):
    scopes: dict[str, Scope] = Field(description="Projects, by their folder's name under projects/.")
    kinds: list[KindEntry] = Field(description="The kinds that a page may have.")
    statuses: list[str] = Field(description="The statuses that a page may have.")
    methodologies: list[str] = Field(description="The methodologies that a project may have.")
    tags: Tags = Field(description="The tag vocabulary.")
    library: list[LibraryEntry] = optional("Globs of pages that are indexed as they are. `!` excludes.")
    rules: dict[str, Literal["error", "warning", "off"]] = optional(
        "Severities, by rule id.", json_schema_extra={"propertyNames": {"enum": list(RULE_IDS)}}
    )
    authoring_rules: str = optional("Replaces the authoring guide's rules.")
    authoring_rules_extra: str = optional("Follows the authoring guide's rules.")
    sync_protocol: str = optional("Replaces the authoring guide's resync protocol.")
    sync_protocol_extra: str = optional("Follows the authoring guide's resync protocol.")
    triggers: dict[str, list[Trigger]] = optional("By scope, triggers that replace the base list.")
    triggers_extra: dict[str, list[Trigger]] = optional("By scope or `_all`, triggers to add.")
    builtin_hooks: BuiltinHooks = optional("Your own wording for the fixed-function hooks.")
    recall: Recall = optional("Pointers to relevant pages on a prompt. Absent means off.")
    capture: Capture = optional("The reminder to record. Absent means off.")
    search: Search = optional("How pages are searched.")

    def conflicts(self) -> Iterator[tuple[Path, str]]:
        for name, scope in self.scopes.items():
            if scope.methodology is not None and scope.methodology not in self.methodologies:
                remedy = suggest(scope.methodology, self.methodologies)
                yield (
                    ("scopes", name, "methodology"),
                    f'"{scope.methodology}" is not in methodologies; {remedy}',
                )
        for position, entry in enumerate(self.library or ()):
            if isinstance(entry, str):
                continue
            if entry.glob.startswith("!"):
                yield (
                    ("library", position, "glob"),
                    "an exclusion takes no other keys; write it as plain text",
                )
            if entry.scope is not None and entry.scope not in self.scopes:
                remedy = suggest(entry.scope, self.scopes)
                yield ("library", position, "scope"), f'"{entry.scope}" is not in scopes; {remedy}'
        for rule in self.rules or ():
            if rule not in RULE_IDS:
                yield ("rules", rule), f"unknown rule; {suggest(rule, RULE_IDS)}"
        if "_all" in (self.triggers or ()):
            yield ("triggers", "_all"), "is only allowed under triggers_extra; move it there"
        for key in ("triggers", "triggers_extra"):
            for name, triggers in (getattr(self, key) or {}).items():
                for place, problem in list_conflicts(triggers):
                    yield (key, name, *place), problem


class _WithoutTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def json_schema() -> str:
    """The text of `vault.schema.json`. `make docs` stores it, so that sync need not build it."""
    schema = VaultFile.model_json_schema(
        ref_template="#/definitions/{model}", schema_generator=_WithoutTitles
    )
    definitions = schema.pop("$defs")
    head = {"$schema": "http://json-schema.org/draft-07/schema#"}
    return json.dumps(head | schema | {"title": "vault.yaml", "definitions": definitions}, indent=2) + "\n"
