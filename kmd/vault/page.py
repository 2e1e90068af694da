"""The types of a parsed page. They are named tuples, since importing dataclasses would slow each hook."""

from kmd.lean_typing import Any, NamedTuple

WIKILINK, MARKDOWN, NAME = "wikilink", "markdown", "name"

ANY_ANCHOR = "^*"  # among the anchors of a page whose site generator may add headings to it

OPPOSITES = {"supersedes": "superseded_by", "superseded_by": "supersedes"}
CHAIN_FIELDS = (*OPPOSITES, "blocked_by")
CHECKED_REFERENCES = ("parent", *CHAIN_FIELDS, "contradicts", "same_as")
REFERENCE_FIELDS = (*CHECKED_REFERENCES, "promoted_to")


class Link(NamedTuple):
    target: str  # as written, decoded, without its fragment or label; empty for the page itself
    fragment: str  # `Heading`, `Heading#Subheading` or `^block`
    line: int  # from 1, counted from the top of the file
    style: str  # NAME is a frontmatter reference written without brackets
    field: str = ""  # the frontmatter key that holds it; empty in the body
    plain: bool = False  # a wikilink in prose, or a reference in its documented form: beyond doubt a link
    start: int = 0  # a body link's span, in bytes from the top of the file
    end: int = 0


class Heading(NamedTuple):
    text: str
    level: int
    line: int


class Task(NamedTuple):
    """A top-level checkbox."""

    text: str
    done: bool
    section: str  # the H2 above it


class Flaw(NamedTuple):
    """A problem found in walking or parsing, with the id of the rule that reports it."""

    rule: str
    line: int
    message: str


class Listed(NamedTuple):
    """What `vault.yaml` and its place say of a library page."""

    kind: str = ""
    scope: str | None = None
    applies_to: list[str] | None = None


class Outline(NamedTuple):
    """The part of a page that other pages' findings can depend on."""

    path: str
    library: bool
    parsed: bool
    indexable: bool
    kind: str
    links: list[Link]
    anchors: list[str]  # heading texts, HTML ids and `^block` ids


class Page(NamedTuple):
    path: str
    library: bool
    parsed: bool  # false if the file, or a managed page's frontmatter, could not be read
    title: str
    kind: str  # the effective kind; empty if there is none
    status: str  # with its default filled in
    summary: str
    tags: list[str]  # from the frontmatter, then the body
    aliases: list[str]
    updated: str  # as written
    fields: dict[str, Any]  # the whole frontmatter, with scalars as text
    lines: dict[str, int]  # of each frontmatter key
    links: list[Link]
    headings: list[Heading]
    anchors: list[str]
    tasks: list[Task]  # of a story
    flaws: list[Flaw]
    body_line: int
    body: str
    scope: str | None  # its folder's under `projects/`, or the one that `Library` gives it
    # What a decision record says of others in its own form. The index adds what others say of it.
    supersession: list[Link]

    @property
    def indexable(self) -> bool:
        return self.parsed and bool(self.title and self.kind)

    @property
    def is_instructions(self) -> bool:
        """Whether it is an instruction file, such as `AGENTS.md` or a rule of Cursor's."""
        return self.library and self.kind == "instructions"

    @property
    def is_decision(self) -> bool:
        """Whether it is a decision record: kmd's own or, if `library`, one in a team's form."""
        return self.kind == "adr"

    @property
    def outline(self) -> Outline:
        return Outline(
            self.path, self.library, self.parsed, self.indexable, self.kind, self.links, self.anchors
        )

    @property
    def slices(self) -> list[Task]:
        return [task for task in self.tasks if task.section.casefold() == "slices"]

    def text(self, key: str) -> str:
        """Return a frontmatter value as text; empty unless it is a scalar."""
        return as_text(self.fields.get(key))

    def texts(self, key: str) -> list[str]:
        """Return a frontmatter value as a list of texts. One scalar counts as a list of one."""
        return as_texts(self.fields.get(key))

    def references(self, key: str) -> list[Link]:
        return [link for link in (*self.links, *self.supersession) if link.field == key]

    def line_of(self, key: str) -> int:
        return self.lines.get(key, 1)


def as_text(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""


def as_texts(value: object) -> list[str]:
    return [text for item in (value if isinstance(value, list) else [value]) if (text := as_text(item))]
