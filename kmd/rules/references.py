"""Frontmatter that names other pages: parents, blockers and supersession."""

from collections.abc import Iterator

from kmd.config.settings import Config
from kmd.rules.finding import ERROR, WARNING
from kmd.rules.neighbours import Linked, Neighbours
from kmd.rules.rule import Problem, Problems, link_rule, page_rule, quoted
from kmd.vault import paths
from kmd.vault.page import CHAIN_FIELDS, OPPOSITES, Page


@link_rule("ref-resolves", ERROR)
def ref_resolves(linked: Linked, vault: Neighbours) -> Problems:
    """`parent`, `supersedes`, `superseded_by` or `blocked_by` names no page. A name may be bare, a path or a
    wikilink, and is looked up in the page's own scope first. Other references are left to `broken-link`.

    Given `notes/plan-cart.md`:

        # Cart

    Fails, as `notes/coupons.md`:

        ---
        {title: Coupons, parent: plan-basket}
        ---

    Passes, as `notes/coupons.md`:

        ---
        {title: Coupons, parent: "[[plan-cart]]"}
        ---
    """
    for link, found in linked.links:
        if found.path is None and link.field and link.plain and linked.checks_references:
            problem = f"{link.field} {quoted(link.target)} names no page"
            yield Problem(link.line, problem, "create it, or correct the name")


@page_rule("superseded-needs-link", ERROR)
def superseded_needs_link(page: Page, config: Config) -> Problems:
    """A superseded page does not say what replaced it.

    Fails, as `notes/cache.md`:

        ---
        {title: Cache, status: superseded}
        ---

    Passes, as `notes/cache.md`:

        ---
        {title: Cache, status: superseded, superseded_by: cache-v2}
        ---
    """
    if page.status == "superseded" and page.indexable and not page.references("superseded_by"):
        remedy = "add `superseded_by: <its successor>`, or make it archived"
        yield Problem(page.line_of("status"), "the page is superseded, but not by anything", remedy)


@page_rule("superseded-but-active", WARNING)
def superseded_but_active(page: Page, config: Config) -> Problems:
    """An ADR names a successor but is still active, so it reads as a decision in force.

    Fails, as `projects/shop/adr/adr-cache.md`:

        ---
        {kind: adr, status: active, superseded_by: adr-cdn}
        ---

    Passes, as `projects/shop/adr/adr-cache.md`:

        ---
        {kind: adr, status: superseded, superseded_by: adr-cdn}
        ---
    """
    if page.kind == "adr" and page.status == "active" and (successors := page.references("superseded_by")):
        problem = f"the ADR is superseded by {quoted(successors[0].target)}, yet active"
        yield Problem(page.line_of("status"), problem, "write `status: superseded`")


@link_rule("supersession-reciprocal", ERROR)
def supersession_reciprocal(linked: Linked, vault: Neighbours) -> Problems:
    """One ADR supersedes another, but only one of them says so.

    Given `projects/shop/adr/adr-cdn.md`:

        ---
        {kind: adr, supersedes: adr-cache}
        ---

    Fails, as `projects/shop/adr/adr-cache.md`:

        ---
        {kind: adr}
        ---

    Passes, as `projects/shop/adr/adr-cache.md`:

        ---
        {kind: adr, superseded_by: adr-cdn}
        ---
    """
    return (problem for problem, is_clear in _one_sided(linked, vault) if is_clear)


@link_rule("supersession-unclear", WARNING)
def supersession_unclear(linked: Linked, vault: Neighbours) -> Problems:
    """Supersession between ADRs seems one-sided, but the reference is a wikilink without quotes or a number,
    or the other ADR names a page of the same name elsewhere.

    Given `projects/shop/adr/adr-cdn.md`:

        ---
        {kind: adr, supersedes: [[adr-cache]]}
        ---

    Fails, as `projects/shop/adr/adr-cache.md`:

        ---
        {kind: adr}
        ---

    Passes, as `projects/shop/adr/adr-cache.md`:

        ---
        {kind: adr, superseded_by: adr-cdn}
        ---
    """
    return (problem for problem, is_clear in _one_sided(linked, vault) if not is_clear)


def _one_sided(linked: Linked, vault: Neighbours) -> Iterator[tuple[Problem, bool]]:
    """Find the ADRs that do not refer back to this one, and say of each whether that is beyond doubt."""
    page = linked.page
    if page.kind != "adr" or page.library:
        return
    pairs = {(link.field, found.path): link for link, found in linked.links if link.field in OPPOSITES}
    for (field, path), link in pairs.items():
        other = vault.outline(path) if path else None
        if other and other.kind == "adr" and not other.library:
            opposite = OPPOSITES[field]
            named = vault.referenced(other.path, opposite)
            if page.path not in named:
                problem = f"{field} names {quoted(link.target)}, whose {opposite} does not name this page"
                is_namesake = paths.name_of(page.path) in map(paths.name_of, named)
                remedy = f"add {paths.slug_of(page.path)} to `{opposite}:` in {other.path}"
                yield (
                    Problem(link.line, problem, remedy, others=(other.path,)),
                    link.plain and not is_namesake,
                )


@link_rule("reference-cycle", WARNING)
def reference_cycle(linked: Linked, vault: Neighbours) -> Problems:
    """Following `supersedes`, `superseded_by` or `blocked_by` leads back to the same page, so no page in the
    cycle is current, or can start.

    Given `notes/pay.md`:

        ---
        {title: Pay, blocked_by: [ship]}
        ---

    Fails, as `notes/ship.md`:

        ---
        {title: Ship, blocked_by: [pay]}
        ---

    Passes, as `notes/ship.md`:

        ---
        {title: Ship, blocked_by: []}
        ---
    """
    for link, found in linked.links:
        is_chain = link.field in CHAIN_FIELDS and linked.checks_references
        if is_chain and found.path and vault.in_one_cycle(link.field, linked.page.path, found.path):
            problem = f"{link.field} {quoted(link.target)} leads back to this page in a cycle"
            yield Problem(link.line, problem, "remove one of its references")
