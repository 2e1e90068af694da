"""Files that cannot be read as pages, or that are not found."""

from collections.abc import Collection

from kmd.config.settings import Config
from kmd.rules.finding import ERROR, WARNING
from kmd.rules.rule import Problem, Problems, Rule, quoted, tree_rule
from kmd.vault.library import Library

FLAW_RULES = [
    Rule(
        "unreadable",
        ERROR,
        """A page, or a folder of pages, cannot be read. What was indexed from it stays in the index.""",
    ),
    Rule(
        "not-utf8",
        ERROR,
        """A page is in another encoding, such as the UTF-16 that Windows PowerShell writes. kmd does not
        guess which. A byte-order mark on UTF-8 is fine.""",
    ),
    Rule("page-too-large", ERROR, """A page is over 16 MiB."""),
    Rule(
        "not-a-file",
        WARNING,
        """A symlink, pipe or device stands where a page or a folder of pages would. kmd follows no symlink,
        since one in a cloned vault could point anywhere on your machine.""",
    ),
    Rule(
        "merge-conflict",
        ERROR,
        """The frontmatter holds git's conflict markers.

        Fails, as `notes/retry.md`:

            ---
            <<<<<<< HEAD
            title: Retries
            =======
            title: Retry policy
            >>>>>>> topic
            ---

        Passes, as `notes/retry.md`:

            ---
            title: Retry policy
            ---
        """,
    ),
    Rule(
        "conflict-markers",
        WARNING,
        """The body holds git's conflict markers, outside code blocks.

        Fails, as `notes/retry.md`:

            Retry
            <<<<<<< HEAD
            twice.
            =======
            once.
            >>>>>>> topic

        Passes, as `notes/retry.md`:

            Retry once.
        """,
    ),
    Rule(
        "frontmatter-parse",
        ERROR,
        """The frontmatter is not valid YAML 1.2, repeats a key, or is past a limit: 1 MiB, 64 levels, or
        100,000 nodes once aliases expand. The page gets no other finding.

        Fails, as `notes/cache.md`:

            ---
            title: Decision: keep it
            ---

        Passes, as `notes/cache.md`:

            ---
            title: "Decision: keep it"
            ---
        """,
    ),
    Rule(
        "frontmatter-position",
        ERROR,
        """The frontmatter has blank lines or text above it, is inside a Markdown fence, or is not between two
        `---` lines. Obsidian would show it as prose.

        Fails, as `notes/cache.md`:

            ---
            title: Cache

            Entries expire.

        Passes, as `notes/cache.md`:

            ---
            title: Cache
            ---
            Entries expire.
        """,
    ),
    Rule(
        "frontmatter-unread",
        WARNING,
        """The page is read, but not all of its frontmatter: an unquoted `#` hides a tag or cuts the title or
        summary short, the block has no keys, or a primer's block is not at the top.

        Fails, as `notes/cache.md`:

            ---
            title: Fix #12
            ---

        Passes, as `notes/cache.md`:

            ---
            title: "Fix #12"
            ---
        """,
    ),
    Rule(
        "library-glob",
        WARNING,
        """A `library` glob reaches beyond the vault and the git checkout that holds it, and is passed over.
        Also reported when git cannot say which files it ignores, in which case no library page is indexed.

        Fails, as `vault.yaml`:

            library: ["/etc/**"]

        Passes, as `vault.yaml`:

            library: ["manuals/**"]
        """,
    ),
    Rule(
        "updated-not-advanced",
        WARNING,
        """An indexed page was edited, but its `updated` stayed as it was, so it will not count as recent.
        `kmd sync` and the posttool hook each say so once. It is never an error, and `kmd validate` does not
        report it. An edit that only points links elsewhere, as a move does, is exempt.""",
    ),
]


@tree_rule("library-unmatched", WARNING)
def library_has_pages(config: Config, files: Collection[str]) -> Problems:
    """A `library` glob matches no page: it has a typo, or starts at the repository instead of the vault.
    `*.md` and `../*.md` are exempt, since `init --adopt` writes them for the pages to come.

    Given `manuals/pump.md`:

        # The pump

    Fails, as `vault.yaml`:

        library: ["manual/**"]

    Passes, as `vault.yaml`:

        library: ["manuals/**"]
    """
    for position in Library(config).unmatched(files) if config.library else ():
        if (glob := config.library[position]).lstrip("./") != "*.md":
            remedy = "write it from the vault's root, as in ../docs/**, or remove it"
            yield Problem(config.line_of("library", position), f"no page matches {quoted(glob)}", remedy)
