"""Page templates: a vault's own, else the built-in ones."""

import os
from typing import NamedTuple

from kmd.config.kinds import KINDS, custom_kinds
from kmd.config.reading import read_text
from kmd.config.settings import Config
from kmd.config.starter import PRIMER_TEMPLATE, TEMPLATES, starter_template
from kmd.errors import KmdError
from kmd.system.paths import holds


class Template(NamedTuple):
    address: str  # under wiki://template/
    name: str
    file: str
    description: str

    @property
    def uri(self) -> str:
        return f"wiki://template/{self.address}"


def _for_kind(kind: str, address: str, name: str) -> Template:
    return Template(address, name, KINDS[kind].template, KINDS[kind].signal)


_BUILT_IN = (
    _for_kind("project", "project/index", "Project index"),
    Template("project/primer", "Project primer", PRIMER_TEMPLATE, "What a cold start needs to know"),
    _for_kind("glossary", "project/glossary", "Project glossary"),
    _for_kind("spec", "project/spec", "Project spec"),
    _for_kind("adr", "project/adr", "Project ADR"),
    _for_kind("plan", "project/plan", "Project plan"),
    _for_kind("ops", "project/ops", "Project ops"),
    _for_kind("story", "project/story", "Project story"),
    _for_kind("intent", "project/intent", "Project intent"),
    _for_kind("topic", "research/index", "Research index"),
    _for_kind("article", "research/article", "Research article"),
    _for_kind("src", "research/src", "Research source"),
    _for_kind("note", "note", "Note"),
    _for_kind("note", "project/note", "Project note"),
)


def templates(config: Config) -> list[Template]:
    custom = (
        Template(name, name[:1].upper() + name[1:], f"{name}.md", config.described_kinds[name]["signal"])
        for name in custom_kinds(config)
    )
    return [*_BUILT_IN, *custom]


def template_text(config: Config, file: str) -> str:
    folder = os.path.join(config.root, "templates")
    path = os.path.realpath(os.path.join(folder, file))
    # Neither a kind's name nor a symlink may lead out of the folder.
    if holds(folder, path) and os.path.isfile(path):
        return read_text(path)[0]
    if file in TEMPLATES:
        return starter_template(file).decode()
    uri = f"wiki://template/{file.removesuffix('.md')}"
    raise KmdError(f"template file missing: {os.path.join(folder, file)} ({uri}); write it")
