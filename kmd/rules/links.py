"""Links that lead nowhere, or could lead to two places."""

import re
from collections.abc import Iterator, Sequence

from kmd.rules.finding import ERROR, WARNING
from kmd.rules.neighbours import Linked, Neighbours
from kmd.rules.rule import Problem, Problems, link_rule, quoted
from kmd.text.terminal import and_more
from kmd.vault import paths
from kmd.vault.page import ANY_ANCHOR, CHECKED_REFERENCES, NAME, WIKILINK, Link
from kmd.vault.resolve import anchor_key, is_page_target, spelt_path

_MOST_LISTED = 4


def _shown(link: Link) -> str:
    written = link.target + (f"#{link.fragment}" if link.fragment else "")
    return f"[[{written[:200]}]]" if link.style == WIKILINK else quoted(written)


def _listed(files: Sequence[str], link: Link) -> str:
    """List the files that a link may mean. For a wikilink, that is as it would be written."""
    names = [f"[[{it.removesuffix('.md')}]]" if link.style == WIKILINK else it for it in files[:_MOST_LISTED]]
    return and_more(names, len(files))


def _unresolved(linked: Linked, misplaced: bool = False) -> list[Link]:
    """List the links that reach no file, or with `misplaced` the wrong folder. References are left out."""
    page = linked.page
    return [
        link
        for link, found in linked.links
        if found.path is None
        and not found.unknown
        and bool(found.rivals) == misplaced
        and link.style != NAME
        and (page.library or link.field not in CHECKED_REFERENCES)
        and (page.indexable or paths.is_primer(page.path))
        and not (page.library and paths.is_record_template(page.path))  # whose links are examples
    ]


@link_rule("dangling-link", ERROR)
def dangling_link(linked: Linked, vault: Neighbours) -> Problems:
    """A wikilink in the body names no page. Any `.md` file in the vault can be a target, and letter case does
    not matter. Brackets in code, math or comments, or after a backslash, are not links.

    Given `notes/retry.md`:

        # Retry

    Fails, as `notes/cache.md`:

        ---
        title: Cache
        ---
        See [[retries]].

    Passes, as `notes/cache.md`:

        ---
        title: Cache
        ---
        See [[Retry]], and write `[[name]]` for a link.
    """
    for link in _unresolved(linked):
        if link.plain and not link.field and is_page_target(link.target):
            yield Problem(link.line, f"{_shown(link)} names no page", "create it, or correct the name")


@link_rule("broken-link", WARNING)
def broken_link(linked: Linked, vault: Neighbours) -> Problems:
    """Any other link names no page: a Markdown or HTML link, a link in a property, `contradicts` or
    `same_as`. So does a wikilink that other tools may not take for one: its label is empty or holds brackets,
    it stands between stray backticks or dollars, or it is a reference without quotes. Links to URLs, and to
    files outside the vault and its library, are not checked. Nor is a library page's link to a path that git
    ignores, since that is taken for a generated file.

    Fails, as `notes/cache.md`:

        ---
        title: Cache
        related: "[[gone]]"
        ---
        See [the policy](gone.md).

    Passes, as `notes/cache.md`:

        ---
        title: Cache
        ---
        See [this page](cache.md).
    """
    for link in _unresolved(linked):
        if (link.field or not link.plain) and is_page_target(link.target):
            problem, remedy = f"{_shown(link)} names no page", "create it, or correct the link"
            yield Problem(link.line, problem, remedy, lacking=spelt_path(linked.page, link))
    for link, found in linked.links:
        if not (found.path or link.plain) and link.field in CHECKED_REFERENCES and linked.checks_references:
            problem = f"{link.field} {quoted(link.target)} names no page"
            yield Problem(link.line, problem, "create it, or correct the name")


@link_rule("missing-attachment", WARNING)
def missing_attachment(linked: Linked, vault: Neighbours) -> Problems:
    """A link or embed that ends in something like a file extension names no file.

    Given `notes/chart.png`:

        (an image)

    Fails, as `notes/cache.md`:

        ---
        title: Cache
        ---
        ![[graph.png]] and [[release-v1.2]]

    Passes, as `notes/cache.md`:

        ---
        title: Cache
        ---
        ![[chart.png|200]]
    """
    for link in _unresolved(linked):
        if not is_page_target(link.target):
            problem, remedy = f"{_shown(link)} names no file", "add it, or correct the name"
            yield Problem(link.line, problem, remedy, lacking=spelt_path(linked.page, link))


@link_rule("link-path", WARNING)
def link_path(linked: Linked, vault: Neighbours) -> Problems:
    """A link names a real file under the wrong folder. A path may start at the vault's root or at the linking
    page, or give just the last folders.

    Fails, as `notes/cache.md`:

        ---
        title: Cache
        ---
        See [[research/cache]].

    Passes, as `notes/cache.md`:

        ---
        title: Cache
        ---
        See [[notes/cache]].
    """
    for link in _unresolved(linked, misplaced=True):
        elsewhere = vault.resolver.resolve(linked.page.path, link).rivals
        remedy = f"point it at {_listed(elsewhere, link)}"
        others = () if link.style == WIKILINK else tuple(elsewhere[:_MOST_LISTED])
        problem = f"{_shown(link)} is not at that path"
        yield Problem(link.line, problem, remedy, others=others, lacking=spelt_path(linked.page, link))


@link_rule("link-case", WARNING)
def link_case(linked: Linked, vault: Neighbours) -> Problems:
    """A Markdown or HTML link spells a file's path in the wrong letter case. It opens in Obsidian and on
    macOS, but not on GitHub or Linux.

    Fails, as `notes/cache.md`:

        See [this page](Cache.md).

    Passes, as `notes/cache.md`:

        See [this page](cache.md).
    """
    for link, found in linked.links:
        if found.miscased and found.path:
            remedy = f"spell it as {found.path}"
            yield Problem(
                link.line, f"{_shown(link)} is in the wrong letter case", remedy, others=(found.path,)
            )


@link_rule("ambiguous-link", WARNING)
def ambiguous_link(linked: Linked, vault: Neighbours) -> Problems:
    """A bare wikilink fits several files, and none is in the linking page's own scope or topic. In a library
    page, a file in the same folder or at the vault's root also settles it.

    Given `projects/shop/primer.md`:

        # Primer

    Given `projects/blog/primer.md`:

        # Primer

    Fails, as `notes/cache.md`:

        See [[primer]].

    Passes, as `notes/cache.md`:

        See [[projects/shop/primer]].
    """
    page = linked.page
    for link, found in linked.links:
        if found.rivals and found.path and link.style == WIKILINK:
            if page.library and paths.folder_of(found.path) in ("", paths.folder_of(page.path)):
                continue
            rivals = _listed(found.rivals, link)
            yield Problem(link.line, f"{_shown(link)} could be {rivals}", "write the one that is meant")


def _absent_anchors(linked: Linked, vault: Neighbours, blocks: bool) -> Iterator[tuple[Link, str]]:
    for link, found in linked.links:
        if link.fragment and found.path and link.fragment.startswith("^") == blocks:
            anchors = vault.anchors(found.path)
            if anchors is not None and ANY_ANCHOR not in anchors and not _has_anchor(anchors, link):
                yield link, found.path


def _has_anchor(anchors: frozenset[str], link: Link) -> bool:
    if all(not key or key in anchors for key in map(anchor_key, link.fragment.split("#"))):
        return True
    # On the web, a repeated heading is numbered, and `#top` and `#L12` need no heading.
    unnumbered = anchor_key(re.sub(r"-\d+$", "", link.fragment))
    is_position = re.fullmatch(r"top|L\d+(-L\d+)?", link.fragment)
    return link.style != WIKILINK and bool(unnumbered in anchors or is_position)


@link_rule("missing-heading", WARNING)
def missing_heading(linked: Linked, vault: Neighbours) -> Problems:
    """A link names a heading that its page lacks. Only letters and digits are compared, so `#Eviction policy`
    and `#eviction-policy` both work. Only pages that kmd validates are looked into, and no library page
    that includes another file.

    Fails, as `notes/cache.md`:

        ## Expiry
        See [[cache#Eviction]].

    Passes, as `notes/cache.md`:

        ## Expiry
        See [[#expiry]].
    """
    for link, path in _absent_anchors(linked, vault, blocks=False):
        remedy = "correct it, or drop the `#` part"
        yield Problem(link.line, f"{_shown(link)} names no heading in {path}", remedy, others=(path,))


@link_rule("missing-block", WARNING)
def missing_block(linked: Linked, vault: Neighbours) -> Problems:
    """A link names a block id that its page lacks.

    Fails, as `notes/cache.md`:

        Entries expire. See [[cache#^ttl]].

    Passes, as `notes/cache.md`:

        Entries expire. ^ttl

        See [[cache#^ttl]].
    """
    for link, path in _absent_anchors(linked, vault, blocks=True):
        remedy = f"end a line there with {link.fragment}"
        yield Problem(link.line, f"{_shown(link)} names no block in {path}", remedy, others=(path,))
