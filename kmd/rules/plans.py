"""A plan's Story Index: the table under `## Stories` or `## Story Index`."""

import re
from collections.abc import Iterator

from kmd.rules.finding import WARNING
from kmd.rules.rule import Plan, Problem, Problems, plan_rule, quoted
from kmd.vault import paths
from kmd.vault.page import Page


@plan_rule("story-index", WARNING)
def story_index(plan: Plan) -> Problems:
    """A plan's table of stories lacks one of them, or gives a State or Category that the story does not have.
    The State is the story's `triage_state` or, once it is archived or superseded, its status. A plan with no
    such table is not checked.

    Given `projects/shop/plan/cart/story-1-add.md`:

        ---
        {title: Add, kind: story, parent: plan-cart, triage_state: needs-info}
        ---

    Fails, as `projects/shop/plan/plan-cart.md`:

        ---
        {title: Cart, kind: plan}
        ---
        ## Stories
        | Story | State |
        |---|---|
        | [[story-1-add]] | ready-for-agent |

    Passes, as `projects/shop/plan/plan-cart.md`:

        ---
        {title: Cart, kind: plan}
        ---
        ## Stories
        | Story | State |
        |---|---|
        | [[story-1-add]] | needs-info |
    """
    rows = dict(_rows(plan.page))
    if not rows or "story" not in (header := rows[min(rows)]):
        return
    # A row may name other stories after its own, such as those that block it.
    listed = {line: story for line, story in reversed(plan.named) if line in rows}
    for line, story in sorted(listed.items()):
        cells = dict(zip(header, rows[line], strict=False))
        state = story.status if story.status in ("archived", "superseded") else story.text("triage_state")
        for column, right in (("state", state), ("category", story.text("category"))):
            if right and column in cells and right.lower() not in re.findall(r"[\w-]+", cells[column]):
                name, wrong = paths.slug_of(story.path), quoted(cells[column])
                problem = f"the {column} of {name} is {quoted(right)}, not {wrong}"
                yield Problem(line, problem, "correct the row")
    for path in sorted({story.path for story in plan.stories} - {story.path for story in listed.values()}):
        yield Problem(min(rows), f"the Story Index has no row for {paths.slug_of(path)}", "add one")


def _rows(page: Page) -> Iterator[tuple[int, list[str]]]:
    """Yield the line and the cells, in lower case, of each table row in the Stories section."""
    sections = {it.line: it.text.casefold() for it in page.headings if it.level <= 2}
    section = ""
    for number, line in enumerate(page.body.split("\n"), page.body_line):
        section = sections.get(number, section)
        if section in ("stories", "story index") and line.lstrip().startswith("|"):
            cells = re.split(r"(?<!\\)\|", re.sub(r"\[\[[^\]]*\]\]", "link", line).strip().strip("|"))
            yield number, [cell.strip(" *`").lower() for cell in cells]
