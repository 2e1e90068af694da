"""Which frontmatter keys a page needs, and what shape their values take."""

from kmd.config.kinds import KINDS
from kmd.config.settings import Config
from kmd.rules import placement, timestamps, vocabulary
from kmd.rules.finding import ERROR, WARNING
from kmd.rules.rule import Problem, Problems, page_rule, quoted
from kmd.text.spelling import suggest
from kmd.text.yaml_reader import Literal
from kmd.vault.page import Page

TEXT_KEYS = {"title", "kind", "status", "summary", "scope", "topic", "methodology"}
TEXT_KEYS |= {"triage_state", "category", "origin"}
LIST_KEYS = {"tags", "aliases"}
KNOWN_KEYS = TEXT_KEYS | LIST_KEYS | {key for kind in KINDS.values() for key in kind.required.split()}
KNOWN_KEYS |= {"created", "updated", "parent", "supersedes", "superseded_by"}
KNOWN_KEYS |= {"applies_to", "stale_after", "memory", "confidence", "contradicts", "same_as"}
_TRIAGE_STATES = ("needs-triage", "needs-info", "ready-for-agent", "ready-for-human", "wontfix")
CONVENTIONS = {
    ("story", "triage_state"): _TRIAGE_STATES,
    ("story", "category"): ("bug", "enhancement"),
    ("intent", "origin"): ("user", "retro"),
}

_REQUIRED = {name: kind.required.split() for name, kind in KINDS.items()}
_UNTAGGED_KINDS = ("artifact", "prompt", "glossary-entry", "pso-roster")
_EXAMPLES = {"updated": "<the time now, as 2031-04-09T14:30:00Z>", "sources": "[]", "blocked_by": "[]"}


def misspelt_keys(page: Page) -> dict[str, str]:
    """Map each key that differs from a known one only in case or punctuation to the known key."""
    unknown = page.fields.keys() - KNOWN_KEYS
    tidied = ((key, key.strip().lower().replace("-", "_").replace(" ", "_")) for key in sorted(unknown))
    return {key: right for key, right in tidied if right in KNOWN_KEYS and right not in page.fields}


@page_rule("required-fields", ERROR)
def required_fields(page: Page, config: Config) -> Problems:
    """A key that the page's kind requires is absent, or its title is blank. The other keys may be empty.
    See [the kinds](vault-config.md#kinds).

    Fails, as `notes/cache.md`:

        ---
        title: Cache
        ---

    Passes, as `notes/cache.md`:

        ---
        title: Cache
        updated: 2026-04-09
        ---
    """
    if required := _REQUIRED.get(page.kind):
        yield from _lacking(page, required)


@page_rule("custom-kind-floor", WARNING)
def custom_kind_floor(page: Page, config: Config) -> Problems:
    """A page of a custom kind lacks `title`, `summary` or `updated`, which search and `prime` show.

    Given `vault.yaml`:

        kinds: [{name: incident, signal: What went wrong, where: "notes/incident-*.md"}]

    Fails, as `notes/incident-dns.md`:

        ---
        {title: DNS outage, kind: incident}
        ---

    Passes, as `notes/incident-dns.md`:

        ---
        {title: DNS outage, kind: incident, summary: The zone expired., updated: 2026-04-09}
        ---
    """
    if page.kind in config.described_kinds and page.kind not in KINDS:
        yield from _lacking(page, ["title", "summary", "updated"])


def _lacking(page: Page, required: list[str]) -> Problems:
    for key in required:
        if key not in page.fields:
            written = next((wrong for wrong, right in misspelt_keys(page).items() if right == key), None)
            example = f"{key}: {_EXAMPLES.get(key, '…')}"
            remedy = f"write `{key}:` for `{written}:`" if written else f"add `{example}`"
            yield Problem(page.line_of(written or key), f'kind {page.kind} needs the key "{key}"', remedy)
    if "title" in page.fields and not page.title:
        yield Problem(page.line_of("title"), '"title" must be text, and not blank', 'write `title: "…"`')


@page_rule("not-indexed", WARNING)
def not_indexed(page: Page, config: Config) -> Problems:
    """A file in `projects/`, `research/` or `notes/` will not be found by search: it has no title or no
    kind, its name does not end in lower-case `.md`, or its name is not UTF-8. Primers need neither key. Also
    reported for any other folder that cannot be read.

    Fails, as `research/caching/layers.md`:

        ---
        title: Layers
        ---

    Passes, as `research/caching/layers.md`:

        ---
        title: Layers
        kind: article
        ---
    """
    if not page.indexable and not _REQUIRED.get(page.kind):
        absent = " and no ".join(key for key in ("title", "kind") if not getattr(page, key))
        remedy = "add it to the frontmatter, or list the page under `library` in vault.yaml"
        yield Problem(1, f"the page has no {absent}, so it is not indexed", remedy)


@page_rule("key-spelling", WARNING)
def key_spelling(page: Page, config: Config) -> Problems:
    """A key differs from one that kmd reads only in letter case or punctuation, and so is not read.

    Fails, as `notes/cache.md`:

        ---
        Summary: Entries expire after an hour.
        ---

    Passes, as `notes/cache.md`:

        ---
        summary: Entries expire after an hour.
        ---
    """
    for written, right in misspelt_keys(page).items():
        if right not in _REQUIRED.get(page.kind, ()):
            remedy = f'did you mean "{right}"?'
            yield Problem(page.line_of(written), f"the key {quoted(written)} is not read", remedy)


@page_rule("field-type", WARNING)
def field_type(page: Page, config: Config) -> Problems:
    """A key that takes text holds a list or a mapping, or a list of names holds something else. The value
    is left out of the index. A `tags` list whose items are all empty counts too.

    Fails, as `notes/cache.md`:

        ---
        summary: [Expiry, eviction]
        ---

    Passes, as `notes/cache.md`:

        ---
        summary: "Expiry, eviction"
        ---
    """
    for key, value in page.fields.items():
        if value is None or isinstance(value, str):
            continue
        if key in TEXT_KEYS and value and not (key == "title" and _REQUIRED.get(page.kind)):
            shape = "a list" if isinstance(value, list) else "a mapping"
            text = quoted(", ".join(page.texts(key)) or "…")
            yield Problem(page.line_of(key), f'"{key}" is {shape}, not text', f"write `{key}: {text}`")
        elif key in LIST_KEYS and (isinstance(value, dict) or any(isinstance(v, list | dict) for v in value)):
            remedy = f'write `{key}: [a, "b: c"]`, quoting any that holds a colon or a bracket'
            yield Problem(page.line_of(key), f'"{key}" holds something other than names', remedy)
        elif key == "tags" and value and _lacks_tags(page) and not page.flaws:
            yield Problem(page.line_of(key), '"tags" holds only empty items', "write `tags: [a, b]`")


@page_rule("field-value", WARNING)
def field_value(page: Page, config: Config) -> Problems:
    """A story's `triage_state` or `category`, or an intent's `origin`, is not one that the skills know, so
    the page would drop out of triage. Or a timestamp names no real day, such as 30 February. Or `kind`,
    `status`, `methodology`, `scope` or `topic` is a number or boolean that vault.yaml or the path rules out.

    Fails, as `projects/shop/plan/plan-cart/story-1-add.md`:

        ---
        {kind: story, triage_state: redy}
        ---

    Passes, as `projects/shop/plan/plan-cart/story-1-add.md`:

        ---
        {kind: story, triage_state: ready-for-agent}
        ---
    """
    for (kind, key), allowed in CONVENTIONS.items():
        if page.kind == kind and (value := page.text(key)) and value not in allowed:
            yield Problem(page.line_of(key), f"{key} {quoted(value)} is unknown", suggest(value, allowed))
    yield from timestamps.invalid(page, well_formed=True)
    if Literal in map(type, page.fields.values()):
        yield from placement.disagreements(page, Literal)
        for key in vocabulary.LISTS:
            yield from vocabulary.unlisted(page, key, config, Literal)


@page_rule("tags-required", ERROR)
def tags_required(page: Page, config: Config) -> Problems:
    """The frontmatter has no tag. `tags: a, b` counts as a list. Pages of the kinds `artifact`, `prompt`,
    `glossary-entry` and `pso-roster` need none. A list of empty items is left to `field-type`.

    Fails, as `notes/cache.md`:

        ---
        {title: Cache, tags: []}
        ---

    Passes, as `notes/cache.md`:

        ---
        {title: Cache, tags: [performance]}
        ---
    """
    if _lacks_tags(page) and not (isinstance(written := page.fields.get("tags"), list) and written):
        remedy = "write `tags: [a, b]`, with no `#`, which starts a comment in YAML"
        yield Problem(page.line_of("tags"), "the page has no tags", remedy)


def _lacks_tags(page: Page) -> bool:
    return page.indexable and page.kind not in _UNTAGGED_KINDS and not page.texts("tags")
