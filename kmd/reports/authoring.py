"""The authoring guide, built from a vault's own vocabulary."""

from collections.abc import Iterator
from importlib.resources import files

from kmd.config.kinds import KINDS
from kmd.config.settings import Config
from kmd.config.starter import STATUSES


def authoring_guide(config: Config) -> str:
    parts = [
        "# Authoring guide",
        f"Vault root: `{config.root}`. Every path below is relative to it.",
        "## Kind selector",
        _kind_table(config),
        *_kind_advice(config.kinds),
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


def _kind_advice(kinds: list[str]) -> Iterator[str]:
    if "note" in kinds:
        yield "When nothing fits, write a note."
    if "adr" in kinds and "spec" in kinds:
        yield "Why it was chosen goes in an ADR; how it works goes in a spec."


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
