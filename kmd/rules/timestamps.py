"""Rules for `created` and `updated`."""

import re

from kmd.config.settings import Config
from kmd.rules.finding import ERROR
from kmd.rules.rule import Problem, Problems, clock_rule, page_rule, quoted
from kmd.text.timestamps import instant, is_bare_date
from kmd.vault.page import Page

_KEYS = ("created", "updated")
_ALLOWED_SKEW = 300
_FURTHEST_EAST = 14 * 3600


@page_rule("timestamp-format", ERROR)
def timestamp_format(page: Page, config: Config) -> Problems:
    """`created` or `updated` is not an ISO 8601 date, or date and time. Seconds, fractions and an offset are
    optional, a space may stand for the `T`, and no offset means UTC. Well-formed digits that name no real
    day, such as 30 February, are left to `field-value`.

    Fails, as `notes/cache.md`:

        ---
        updated: 9/4/2026
        ---

    Passes, as `notes/cache.md`:

        ---
        updated: 2026-04-09T14:30:00Z
        ---
    """
    return invalid(page, well_formed=False)


def invalid(page: Page, well_formed: bool) -> Problems:
    """Find the values that name no instant, among those that have, or lack, a timestamp's digits."""
    for key in _KEYS:
        if page.fields.get(key) is None or instant(text := page.text(key)) is not None:
            continue
        if well_formed == bool(re.fullmatch(r"\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\dZ)?", text)):
            problem = "is not on the calendar" if well_formed else "is not a timestamp"
            remedy = "write a real time as YYYY-MM-DDTHH:MM:SSZ, or a date as YYYY-MM-DD"
            yield Problem(page.line_of(key), f"{key} {quoted(text) + ' ' if text else ''}{problem}", remedy)


@page_rule("timestamp-order", ERROR)
def timestamp_order(page: Page, config: Config) -> Problems:
    """`updated` is before `created`. If either is a bare date, only the dates are compared.

    Fails, as `notes/cache.md`:

        ---
        {created: 2026-04-09, updated: 2026-04-08}
        ---

    Passes, as `notes/cache.md`:

        ---
        {created: "2026-04-09T14:30:00Z", updated: 2026-04-09}
        ---
    """
    created, updated = page.text("created"), page.text("updated")
    first, last = instant(created), instant(updated)
    if first is None or last is None:
        return
    if updated[:10] < created[:10] if is_bare_date(created) or is_bare_date(updated) else last < first:
        problem = f"updated {quoted(updated)} is before created {quoted(created)}"
        yield Problem(page.line_of("updated"), problem, "set it to the time now")


@clock_rule("timestamp-skew", ERROR)
def timestamp_skew(page: Page, now: float) -> Problems:
    """`created` or `updated` is over five minutes in the future, which usually means that it was guessed. A
    bare date passes once that day has begun anywhere on Earth.

    Fails, as `notes/cache.md`:

        ---
        updated: 2999-01-01
        ---

    Passes, as `notes/cache.md`:

        ---
        updated: 2026-04-09
        ---
    """
    for key in _KEYS:
        if _plausible_from(page.text(key)) > now:
            remedy = "take it from `date -u +%Y-%m-%dT%H:%M:%SZ`, or give a local time its offset"
            yield Problem(page.line_of(key), f"{key} {quoted(page.text(key))} is in the future", remedy)


def skewed_until(page: Page) -> float:
    """Return the instant from which none of the page's timestamps is in the future."""
    return max(_plausible_from(page.text(key)) for key in _KEYS)


def _plausible_from(text: str) -> float:
    return (instant(text) or 0) - _ALLOWED_SKEW - (_FURTHEST_EAST if is_bare_date(text) else 0)
