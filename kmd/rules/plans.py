"""A plan's Story Index: its tables with the columns Story and State, or else its links to stories."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from kmd.rules.fields import CONVENTIONS
from kmd.rules.finding import WARNING
from kmd.rules.rule import Plan, Problem, Problems, plan_rule, quoted
from kmd.text.terminal import and_more
from kmd.vault import lifecycle, paths
from kmd.vault.page import Page

_Cells = dict[str, str]  # by column, all in lower case

_ENDED = ("archived", "superseded")
_WORDS = {
    "state": (*CONVENTIONS["story", "triage_state"], *_ENDED),
    "category": CONVENTIONS["story", "category"],
}
_MARKS = " \t\r*`"
_ITEM = re.compile(r"\s*+(?:\||(?:[-*+]|\d++[.)]|#++)\s)")  # a row, a list item or a heading
_MOST_NAMED = 3


@plan_rule("story-index", WARNING)
def story_index(plan: Plan) -> Problems:
    """A plan leaves out one of its stories, or gives a `#`, State or Category that the story does not have.
    The State is the story's `triage_state` or, once it is archived or superseded, its status.

    A table with the columns Story and State, under any heading, needs a row for each story, and a link in
    each row that gives a state. In a plan with no such table, any link to a story will do, and a state or
    category that is set apart on its line, as in `- [[story-1-add]] (needs-info)`, must be right. A plan that
    has no `## Stories` or `## Story Index`, no such table and no list that links to one of its stories keeps
    no index. It may leave stories out, as may a retired plan.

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
    lines = dict(enumerate(plan.page.body.split("\n"), plan.page.body_line))
    rows = dict(_rows(lines))
    # A row may name other stories after its own, such as those that block it.
    if listed := {line: story for line, story in reversed(plan.named) if line in rows}:
        for line, story in sorted(listed.items()):
            yield from _misnumbered(line, story, rows[line].get("#", ""))
            yield from _misstated(line, story, rows[line])
        for line, cells in rows.items():
            if "[link]" not in "".join(cells.values()) and cells.get("state") in _WORDS["state"]:
                yield Problem(line, "this row of the Story Index links to no story", "link it, or remove it")
        for name in _left_out(plan, listed.values()):
            yield Problem(max(listed), f"the Story Index has no row for {name}", "add one")
    else:
        yield from _without_rows(plan, lines, min(rows, default=0))


def _without_rows(plan: Plan, lines: dict[int, str], table: int) -> Problems:
    """Judge a list or prose. `table` is the line of a Story Index that links to no story, or 0."""
    links = Counter(line for line, _ in plan.named)
    for line, story in plan.named:
        if links[line] == 1:
            yield from _misstated(line, story, _stated(lines[line]))
    if not (names := _left_out(plan, (story for _, story in plan.named))):
        return
    headings = (it.line for it in plan.page.headings if it.text.casefold() in ("stories", "story index"))
    own = {story.path for story in plan.stories}
    items = (line for line, story in plan.named if story.path in own and _ITEM.match(lines[line]))
    if not (line := table or next(headings, 0) or next(items, 0)):
        return
    if len(names) < len(own):
        problem = f"the plan does not link to {and_more(names[:_MOST_NAMED], len(names))}"
        yield Problem(line, problem, "list each of its stories")
    else:
        # It names none, or posttool would say it anew for each story that is written before the table.
        remedy = "list them in a table with the columns #, Story (a link), State and Category"
        yield Problem(line, "the plan links to none of its stories", remedy)


def _left_out(plan: Plan, listed: Iterable[Page]) -> list[str]:
    if lifecycle.is_retired(plan.page):
        return []
    lacking = {story.path for story in plan.stories} - {story.path for story in listed}
    return [paths.slug_of(path) for path in sorted(lacking)]


def _misnumbered(line: int, story: Page, cell: str) -> Problems:
    named = re.fullmatch(paths.STORY_SLUG, paths.slug_of(story.path))
    if named and cell.isdigit() and cell.lstrip("0") != named[1].lstrip("0"):
        yield Problem(line, f"the number of {named[0]} is {named[1]}, not {cell}", "correct it")


def _misstated(line: int, story: Page, cells: _Cells) -> Problems:
    state = story.status if story.status in _ENDED else story.text("triage_state")
    for column, right in (("state", state), ("category", story.text("category"))):
        if right and column in cells and right.lower() not in re.findall(r"[\w-]+", cells[column]):
            name, wrong = paths.slug_of(story.path), quoted(cells[column])
            yield Problem(line, f"the {column} of {name} is {quoted(right)}, not {wrong}", "correct it")


def _rows(lines: dict[int, str]) -> Iterator[tuple[int, _Cells]]:
    """Yield the line and the cells of each row of the tables that have the columns Story and State."""
    header: list[str] = []
    for number, line in lines.items():
        if "|" not in line:
            header = []
        elif "story" in header and "state" in header:
            yield number, dict(zip(header, _cells(line), strict=False))
        elif "-" in line and not line.strip("|-: \t\r"):
            header = _cells(lines.get(number - 1, ""))


def _cells(row: str) -> list[str]:
    return [cell.strip(_MARKS) for cell in re.split(r"(?<!\\)\|", _plain(row).strip().strip("|"))]


def _stated(line: str) -> _Cells:
    """Find the states and categories that punctuation or a link sets apart from any sentence."""
    parts = [part.strip(f"{_MARKS}.") for part in re.split(r"[|·,;:()[\]\u2013\u2014]| - ", _plain(line))]
    found = {column: [part for part in parts if part in words] for column, words in _WORDS.items()}
    return {column: ", ".join(words) for column, words in found.items() if words}


def _plain(line: str) -> str:
    """Lower a line, and blank its links, whose labels may hold a `|` or the name of a state."""
    return re.sub(r"\[\[[^\[\]]*+\]\]|\[[^\[\]]*+\]\([^()]*+\)", "[link]", line).lower()
