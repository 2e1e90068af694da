"""The `wiki://` resources: the templates, and an authoring guide built from a vault's own vocabulary."""

from collections.abc import Callable
from functools import partial
from importlib.resources import files
from typing import NamedTuple
from urllib.parse import unquote

from kmd.config.kinds import KINDS
from kmd.config.settings import Config
from kmd.config.starter import STATUSES
from kmd.config.templates import template_text, templates
from kmd.errors import UsageError

_ADR_OR_SPEC = "Why it was chosen goes in an ADR; how it works goes in a spec."


class Resource(NamedTuple):
    uri: str
    name: str
    description: str
    read: Callable[[], str]


def resources(config: Config) -> list[Resource]:
    index = "Every page template, with its URI."
    guide = "Which kind to write, where it goes, and this vault's vocabulary and rules."
    return [
        *(
            Resource(each.uri, each.name, each.description, partial(template_text, config, each.file))
            for each in templates(config)
        ),
        Resource("wiki://templates", "Template index", index, partial(_template_index, config)),
        Resource("wiki://authoring", "Authoring guide", guide, partial(_authoring_guide, config)),
    ]


def read_resource(config: Config, uri: str) -> str:
    for resource in resources(config):
        if resource.uri in (uri, unquote(uri)):
            return resource.read()
    raise UsageError(
        f"no resource is named {uri}\nTry wiki://authoring, or wiki://templates for each wiki://template/…."
    )


def _template_index(config: Config) -> str:
    bullets = (f"- **{each.name}** `{each.uri}`\n  {each.description}" for each in templates(config))
    return "\n".join(["# Templates", "", *bullets])


def _authoring_guide(config: Config) -> str:
    parts = [
        "# Authoring guide",
        f"Vault root: `{config.root}`. Every path below is relative to it.",
        "## Kind selector",
        _kind_table(config),
        "When nothing fits, write a note." if "note" in config.kinds else "",
        _ADR_OR_SPEC if "adr" in config.kinds and "spec" in config.kinds else "",
        "## Controlled vocabulary",
        _vocabulary(config),
        "## Templates",
        "`wiki://templates` lists them. Start every new page from its kind's template.",
        "## Authoring rules",
        *_section(config, "authoring_rules", "authoring-rules.md"),
        "## Resync protocol",
        *_section(config, "sync_protocol", "resync-protocol.md"),
    ]
    return "\n\n".join(filter(None, parts))


def _kind_table(config: Config) -> str:
    rows = [("Signal", "Kind", "Where"), ("---", "---", "---")]
    for name in config.kinds:
        if described := config.described_kinds.get(name):
            rows.append((described["signal"], name, f"`{described['where'].strip('`')}`"))
        elif kind := KINDS.get(name):
            rows.append((kind.signal, name, f"`{kind.where}`"))
        else:
            rows.append(("—", name, "—"))
    cells = ([" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def _vocabulary(config: Config) -> str:
    statuses = ", ".join(config.statuses)
    if tuple(config.statuses) == STATUSES:
        statuses = f"{' → '.join(STATUSES)}, one way only. A superseded page needs `superseded_by`."
    lines = [
        f"- Kinds: {', '.join(config.kinds)}",
        f"- Statuses: {statuses}",
        f"- Methodologies: {', '.join(config.methodologies)}",
        f"- Canonical tags: {', '.join(config.canonical_tags) or 'none yet'}",
    ]
    if aliases := ", ".join(f"{alias} → {tag}" for alias, tag in config.tag_aliases.items()):
        lines.append(f"- Tag aliases (use the second): {aliases}")
    return "\n".join(lines)


def _section(config: Config, key: str, default_file: str) -> list[str]:
    default = files(__package__).joinpath("guide", default_file).read_text(encoding="utf-8")
    return [config.values.get(key, default).strip(), config.values.get(f"{key}_extra", "").strip()]
