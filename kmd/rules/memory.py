"""`memory`, `confidence`, `stale_after` and `applies_to`."""

from kmd.config.settings import Config
from kmd.rules.finding import WARNING
from kmd.rules.rule import Problem, Problems, page_rule, quoted
from kmd.text.spelling import suggest
from kmd.text.timestamps import instant
from kmd.vault import memory
from kmd.vault.applies_to import leaves_root, written_globs
from kmd.vault.page import Page


def _written(page: Page, key: str) -> str | None:
    """Name the key with its value, for a message. None if it is absent or left empty."""
    if not page.fields.get(key):
        return None
    return f"{key} {quoted(page.text(key))}" if page.text(key) else key


@page_rule("memory-type", WARNING)
def memory_type(page: Page, config: Config) -> Problems:
    """`memory` is not `fact`, `decision`, `constraint`, `belief`, `question` or `episode`, so the page does
    not count as a memory; or the page is not a note.

    Fails, as `notes/cache.md`:

        ---
        memory: constrant
        ---

    Passes, as `notes/cache.md`:

        ---
        memory: constraint
        ---
    """
    if not (written := _written(page, "memory")):
        return
    line = page.line_of("memory")
    if not memory.memory_type(page):
        yield Problem(line, f"{written} is unknown", suggest(page.text("memory"), memory.MEMORY_TYPES))
    elif page.kind not in ("note", ""):
        yield Problem(line, f"memory is for notes, and this page's kind is {page.kind}", "remove the key")


@page_rule("memory-confidence", WARNING)
def memory_confidence(page: Page, config: Config) -> Problems:
    """A memory's `confidence` is not a number from 0 to 1, and so is not read.

    Fails, as `notes/cache.md`:

        ---
        {memory: belief, confidence: 80%}
        ---

    Passes, as `notes/cache.md`:

        ---
        {memory: belief, confidence: 0.8}
        ---
    """
    written = _written(page, "confidence")
    if written and memory.memory_type(page) and memory.confidence(page) is None:
        problem = f"{written} is not a number from 0 to 1"
        yield Problem(page.line_of("confidence"), problem, "write it as `confidence: 0.8`")


@page_rule("stale-after", WARNING)
def stale_after(page: Page, config: Config) -> Problems:
    """`stale_after` is not a date or a timestamp, so the page would never go stale.

    Fails, as `notes/cache.md`:

        ---
        stale_after: 30d
        ---

    Passes, as `notes/cache.md`:

        ---
        stale_after: 2031-04-09
        ---
    """
    if (written := _written(page, "stale_after")) and instant(page.text("stale_after")) is None:
        remedy = "write a date as YYYY-MM-DD, or a time as YYYY-MM-DDTHH:MM:SSZ"
        yield Problem(page.line_of("stale_after"), f"{written} is not a timestamp", remedy)


@page_rule("applies-to", WARNING)
def applies_to(page: Page, config: Config) -> Problems:
    """`applies_to` holds something other than globs, a glob that leaves the repository, or nothing but
    exclusions. A glob that matches no file is for `kmd reflect` to report, since it depends on the code.

    Fails, as `notes/cache.md`:

        ---
        applies_to: ["../src/cache/**"]
        ---

    Passes, as `notes/cache.md`:

        ---
        applies_to: ["src/cache/**", "!**/*_test.py"]
        ---
    """
    if not (value := page.fields.get("applies_to")):
        return
    line, written = page.line_of("applies_to"), written_globs(page)
    if any(isinstance(item, list | dict) for item in (value if isinstance(value, list) else [value])):
        remedy = 'write `applies_to: ["src/**", "{a,b}/*.py"]`, with each glob in quotes'
        yield Problem(line, "applies_to holds something other than globs", remedy)
    for glob in written:
        if leaves_root(glob):
            remedy = "write it from the root of the scope's repository"
            yield Problem(line, f"the glob {quoted(glob)} leaves the repository", remedy)
    if written and all(glob.startswith("!") for glob in written):
        yield Problem(line, "applies_to only excludes files", "add a glob of those that the page governs")
