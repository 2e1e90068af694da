"""Page templates: a vault's own, else the built-in ones."""

import os
from typing import NamedTuple

from kmd.config.cache import read_text
from kmd.config.kinds import custom_kinds
from kmd.config.settings import Config
from kmd.config.starter import TEMPLATES, starter_template
from kmd.errors import KmdError


class Template(NamedTuple):
    address: str  # under wiki://template/
    name: str
    file: str
    description: str

    @property
    def uri(self) -> str:
        return f"wiki://template/{self.address}"


def _project(kind: str, description: str, name: str = "") -> Template:
    return Template(f"project/{kind}", f"Project {name or kind}", f"project-{kind}.md", description)


def _research(kind: str, description: str, name: str = "") -> Template:
    return Template(f"research/{kind}", f"Research {name or kind}", f"research-{kind}.md", description)


_BUILT_IN = (
    _project("index", "A scope's front page, with its methodology, phase and repo."),
    _project("primer", "What a cold start needs: Focus, Next, Open and Read order. No title or kind."),
    _project("glossary", "The scope's terms. `prime` quotes its Language section."),
    _project("spec", "How something works today: Summary, Context, Details."),
    _project("adr", "One decision and its consequences, with `supersedes` and `superseded_by`.", "ADR"),
    _project("plan", "A stretch of work: Goal, Scope, Milestones, Dependencies."),
    _project("ops", "A runbook: the steps to run, deploy or repair something."),
    _project("story", "One need, with Scenarios, Slices, a `parent` plan and a `triage_state`."),
    _project("intent", "An untriaged idea: Problem, Proposed outcome, Falsification; counts `sightings`."),
    _research("index", "A topic's front page, with its `confidence`."),
    _research("article", "Your own account of a subject within a topic."),
    _research("src", "One outside source: Key Points, Quotes, Citation and `source_url`.", "source"),
    Template("note", "Note", "note.md", "A quick note in `notes/`. It needs no kind."),
    Template("project/note", "Project note", "note.md", "The same note, in a scope's own `notes/` folder."),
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
    if path.startswith(folder + os.sep) and os.path.isfile(path):
        return read_text(path)[0]
    if file in TEMPLATES:
        return starter_template(file).decode()
    raise KmdError(
        f"template file missing: templates/{file} (wiki://template/{file.removesuffix('.md')}); write it"
    )
