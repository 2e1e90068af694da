"""Find the Markdown that a folder or a repository already has, and word `library` globs for it."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from kmd.config.settings import DOMAINS
from kmd.errors import KmdError
from kmd.system.checkout import is_repository
from kmd.system.ignored import ignored_test
from kmd.system.paths import openable, real, relative
from kmd.text.globs import Globs, literal
from kmd.text.terminal import counted
from kmd.vault import instructions, paths

_DOCS = ("docs", "doc", "documentation")  # at any depth
_DOCS_AT_THE_TOP = (
    "architecture",
    "content",
    "design",
    "guides",
    "handbook",
    "proposals",
    "rfcs",
    "specs",
    "wiki",
)
_NOT_ITS_OWN = re.compile(
    r"(?i)(^|/)(_*(tests?|testdata|fixtures?|examples?|samples?|templates?)_*"
    r"|vendor|third[-_]party|versioned_docs|i18n)/"
)
_BOILERPLATE = re.compile(
    r"(?i)(change(log|s)|history|licen[cs]e|notice|code[-_]of[-_]conduct|(pull_request|issue)_template)[^/]*"
)
_DOT_FOLDERS = {".adr", *(form.glob.partition("/")[0] for form in instructions.FORMS)}
_MOST_NAMED = 4


class Found(NamedTuple):
    glob: str  # from the folder that was surveyed
    pages: list[str]

    def summary(self) -> str:
        rules = sum(1 for page in self.pages if instructions.form_of(page))
        decisions = sum(map(paths.is_decision_record, self.pages))
        counts = {
            "page": len(self.pages) - rules - decisions,
            "decision record": decisions,
            "instruction file": rules,
        }
        return ", ".join(counted(count, name) for name, count in counts.items() if count)


class Survey(NamedTuple):
    folder: str
    found: list[Found]
    excluded: list[str]  # pages that a glob would take in, and should not
    left_out: dict[str, list[str]]  # pages, by the reason

    def globs(self, start: str) -> list[str]:
        """Word the `library` entries. `start` is the way from the vault to the folder that was surveyed."""
        return [
            *(start + each.glob for each in self.found),
            *(f"!{start}{literal(it)}" for it in self.excluded),
        ]

    def report(self) -> Iterator[str]:
        yield from (f"  found {openable(self.folder, each.glob)}: {each.summary()}" for each in self.found)
        for reason, pages in self.left_out.items():
            places = list(dict.fromkeys("".join(page.partition("/")[:2]) for page in pages))
            named = ", ".join(openable(self.folder, place) for place in places[:_MOST_NAMED])
            named += ", …" if len(places) > _MOST_NAMED else ""
            yield f"  left out {counted(len(pages), 'page')} ({named}): {reason}"


def survey(checkout: str, vault: str) -> Survey:
    """Find a repository's docs, decision records and instruction files."""
    own = f"{relative(vault, checkout)}/"
    passed_over = tuple(f"{own}{name}/".removeprefix("./") for name in (*DOMAINS, "templates"))
    pages = [page for page in pages_under(checkout, True) if not page.startswith((own, *passed_over))]
    links = {page for page in pages if os.path.islink(f"{checkout}/{page}")}
    globs = sorted({glob for page in pages if page not in links and (glob := _glob_for(page))})
    wanted = Globs(globs, skips_hidden=True)
    # A symlink is not followed, so what it leads to stands in for it.
    targets = {relative(real(f"{checkout}/{link}"), checkout) for link in links if _glob_for(link)}
    globs += sorted(literal(page) for page in targets.intersection(pages) if page not in wanted)

    found: dict[str, list[str]] = defaultdict(list)
    excluded, left_out = [], defaultdict(list)
    # Docs come first, as a folder of them takes in its own decision records and instruction files.
    matchers = {glob: Globs([glob], skips_hidden=True) for glob in sorted(globs, key=_breadth)}
    for page in pages:
        glob = next((glob for glob, matcher in matchers.items() if page in matcher), None)
        if not (reason := _why_not(page, glob, page in links)):
            found[glob or ""].append(page)
            continue
        left_out[reason].append(page)
        if glob and not (page in links and instructions.form_of(page)):
            excluded.append(page)
    needed = [Found(glob, found[glob]) for glob in matchers if glob in found]
    taken = Globs(each.glob for each in needed)
    return Survey(checkout, needed, [page for page in excluded if page in taken], left_out)


def _glob_for(page: str) -> str | None:
    """Return the glob that takes in a page and its later neighbours, or None if it is not wanted."""
    *folders, name = page.split("/")
    if form := instructions.form_of(page):
        if "/." in f"/{(home := instructions.home_of(page, form))}":  # which no wildcard enters
            return literal(home) + form.glob
        is_anywhere = home or not form.glob.startswith(".")
        return f"**/{form.glob}" if is_anywhere else form.glob
    if not folders:
        return f"*{os.path.splitext(name)[1]}"
    if page in (".github/README.md", ".github/CONTRIBUTING.md"):
        return page
    for depth, folder in enumerate(folders):
        place = "/".join(folders[: depth + 1])
        if _NOT_ITS_OWN.search(f"{place}/"):
            return None
        is_docs = folder.lower() in _DOCS or place.lower() in _DOCS_AT_THE_TOP
        if is_docs or paths.is_decision_record(f"{place}/any.md"):
            return f"{literal(place)}/**"
    return f"{literal(paths.folder_of(page))}/{name[:3]}*" if paths.is_decision_record(page) else None


def _breadth(glob: str) -> tuple[bool, bool, str]:
    return not glob.endswith("/**"), not instructions.form_of(glob), glob


def _why_not(page: str, glob: str | None, is_link: bool) -> str:
    if is_link:
        return "a symlink, which kmd does not follow"
    if _BOILERPLATE.fullmatch(page):
        return "a changelog, a licence or the like"
    if glob:
        return ""
    if _NOT_ITS_OWN.search(page):
        return "in tests, examples or copied code"
    return "in no folder of docs"


def pages_under(root: str, with_rules: bool = False) -> list[str]:
    """List a folder's pages, less those that git ignores. `with_rules` enters the agents' dot folders."""
    try:
        is_ignored = ignored_test(root)
    except OSError as error:
        raise KmdError(f"git cannot say which files it ignores ({error}); fix git") from None

    def is_entered(folder: str) -> bool:
        name = os.path.basename(folder)
        if name == "node_modules" or is_ignored(folder) or (with_rules and is_repository(folder)):
            return False
        return name[0] != "." or (with_rules and name in _DOT_FOLDERS)

    def is_shown(name: str) -> bool:
        return name[0] != "." or (with_rules and bool(instructions.form_of(name)))

    pages = []
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if is_entered(os.path.join(folder, name))]
        wanted = (name for name in names if paths.has_page_extension(name) and is_shown(name))
        pages += [relative(os.path.join(folder, name), root) for name in wanted]
    return sorted(page for page in pages if not is_ignored(page))
