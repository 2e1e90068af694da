"""Rules for the values that `vault.yaml` lists: kinds, statuses, methodologies, scopes and tags."""

from collections.abc import Collection

from kmd.config.kinds import custom_kinds
from kmd.config.settings import Config
from kmd.rules.finding import ERROR, WARNING
from kmd.rules.rule import Problem, Problems, page_rule, quoted, tree_rule
from kmd.text.spelling import suggest
from kmd.vault import paths
from kmd.vault.page import Page
from kmd.vault.parse import listed_tags

LISTS = {"kind": "kinds", "status": "statuses", "methodology": "methodologies"}


def unlisted(page: Page, key: str, config: Config, of_type: type[str] = str) -> Problems:
    """Check a key against its list in vault.yaml, if its value is of exactly this type."""
    name, value = LISTS[key], page.fields.get(key)
    if page.indexable and type(value) is of_type and value.strip() not in (allowed := getattr(config, name)):
        problem = f"{key} {quoted(value)} is not among the {name} in vault.yaml"
        yield Problem(page.line_of(key), problem, suggest(value, allowed))


@page_rule("kind-vocabulary", ERROR)
def kind_vocabulary(page: Page, config: Config) -> Problems:
    """`kind` is not in `kinds`. A note that leaves its kind implied is not checked.

    Fails, as `projects/shop/adr/adr-cache.md`:

        ---
        {title: Cache, kind: ADR}
        ---

    Passes, as `projects/shop/adr/adr-cache.md`:

        ---
        {title: Cache, kind: adr}
        ---
    """
    return unlisted(page, "kind", config)


@page_rule("status-vocabulary", ERROR)
def status_vocabulary(page: Page, config: Config) -> Problems:
    """`status` is not in `statuses`.

    Fails, as `notes/cache.md`:

        ---
        {title: Cache, status: accepted}
        ---

    Passes, as `notes/cache.md`:

        ---
        {title: Cache, status: active}
        ---
    """
    return unlisted(page, "status", config)


@page_rule("methodology-vocabulary", ERROR)
def methodology_vocabulary(page: Page, config: Config) -> Problems:
    """`methodology` is not in `methodologies`.

    Fails, as `projects/shop/index.md`:

        ---
        {title: Shop, kind: project, methodology: scrum}
        ---

    Passes, as `projects/shop/index.md`:

        ---
        {title: Shop, kind: project, methodology: tdd}
        ---
    """
    return unlisted(page, "methodology", config)


@page_rule("scope-vocabulary", ERROR)
def scope_vocabulary(page: Page, config: Config) -> Problems:
    """The page's folder under `projects/` is not a key of `scopes`.

    Fails, as `projects/shpo/notes/cache.md`:

        ---
        title: Cache
        ---

    Passes, as `projects/shop/notes/cache.md`:

        ---
        title: Cache
        ---
    """
    scope = paths.scope_of(page.path)
    if page.indexable and scope is not None and scope not in config.scopes:
        problem = f"the path's scope {quoted(scope)} is not among the scopes in vault.yaml"
        remedy = f"declare it, or move the page: {suggest(scope, config.scopes)}"
        yield Problem(page.line_of("scope"), problem, remedy)


@page_rule("tag-alias", WARNING)
def tag_alias(page: Page, config: Config) -> Problems:
    """A tag is a key of `tags.aliases`. Two spellings split one subject's pages.

    Given `vault.yaml`:

        tags: {canonical: [auth], aliases: {authentication: auth}}

    Fails, as `notes/login.md`:

        ---
        {title: Login, tags: [authentication]}
        ---

    Passes, as `notes/login.md`:

        ---
        {title: Login, tags: [auth]}
        ---
    """
    if page.indexable and not config.tag_aliases.keys().isdisjoint(page.tags):
        for tag in listed_tags(page.fields):
            if canonical := config.tag_aliases.get(tag):
                remedy = f"use {quoted(canonical)}"
                yield Problem(page.line_of("tags"), f"the tag {quoted(tag)} is an alias", remedy)


@tree_rule("custom-kind-template", WARNING)
def custom_kind_template(config: Config, files: Collection[str]) -> Problems:
    """A custom kind has no `templates/<name>.md`, so agents have nothing to start from.

    Given `vault.yaml`:

        kinds: [{name: incident, signal: What went wrong, where: "notes/incident-*.md"}]

    Fails, as `templates/outage.md`:

        # {{title}}

    Passes, as `templates/incident.md`:

        # {{title}}
    """
    for name in custom_kinds(config):
        if (path := f"templates/{name}.md") not in files:
            yield Problem(1, f"the custom kind {quoted(name)} has no template", "write one here", path=path)
