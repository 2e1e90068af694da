"""Find the evidence that a page has drifted. See docs/memory.md."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from kmd.code import substance
from kmd.code.files import Place, defines, destination, lost_path
from kmd.code.findings import CHANGED, Evidence, fixed_part, removal
from kmd.code.references import GLOB, IDENTIFIER, PATH, Reference, is_about_code, last_name
from kmd.code.repository import Repository
from kmd.code.reviews import PageHistory, Writing
from kmd.code.source import is_code, is_english, is_outside_comments, words_in
from kmd.system.commit_graph import DELETED
from kmd.text import globs
from kmd.vault.applies_to import applies_to
from kmd.vault.page import Page

_MOST_DEFINITIONS = 2  # a name that more files define, such as `close`, singles out none
_MOST_MOVES = 20  # that are followed for one file


class Depends(NamedTuple):
    """What a commit must do for a verdict to change."""

    deletes: set[str]  # one of these files
    changes: set[str]  # one of these files
    adds: set[str]  # a file whose name holds one of these texts
    words: set[str]  # are missing, and any file may bring one back


class Case:
    """One page against the head of its code. `shared` says that the two have one history."""

    def __init__(
        self,
        page: Page,
        named: list[Reference],
        own: PageHistory,
        code: Repository,
        place: Place,
        shared: bool,
    ) -> None:
        self._page, self._named, self._own = page, named, own
        self._code, self._place, self._shared = code, place, shared
        self._is_strict = is_about_code(page)
        self.identifiers = [each for each in named if each.kind == IDENTIFIER]
        self.depends = Depends(set(), set(), set(), set())
        self.lost: dict[Evidence, str] = {}  # the path that each is about, if that is gone
        self.matches_nothing = False
        self.unknown = ""

    def past_commits(self, reference: Reference) -> list[str]:
        """List the commits that show the code as it was when the reference was written."""
        return [self._code.history.ids[commit] for commit in self._views(self._own.writing(reference))]

    def evidence(self, holders: dict[tuple[str, str], list[str]]) -> list[Evidence]:
        """`holders` gives the files with each identifier: at the head, and if it is gone, in the past."""
        found: list[Evidence] = []
        for reference in self._named:
            if reference.kind == IDENTIFIER:
                found += self._identifier(reference, holders)
            elif reference.kind == GLOB:
                found += self._glob(reference)
            else:
                found += self._path(reference) if reference.kind == PATH else self._command(reference)
        self.matches_nothing = bool(applies_to(self._page)) and not self._governed
        return list(dict.fromkeys(found))

    @cached_property
    def _governed(self) -> list[str]:
        """The files whose changes can count. A rule file's globs only say when it is loaded."""
        return self._code.files.covered(self._place.root, applies_to(self._page).lines)

    def _path(self, reference: Reference) -> Iterator[Evidence]:
        code = self._code
        for spelling in self._place.spellings(reference.name):
            if any(spelling.startswith(f"{submodule}/") for submodule in code.submodules):
                return
            if files := code.files.at(spelling):
                self.depends.deletes.add(files[0])
                return
        self.depends.deletes.update(code.files.at(name)[0] for name in code.files.ending(reference.name)[:1])

        def was_there(path: str) -> bool:
            return any(code.had(view, path) for view in self._views(self._own.writing(reference)))

        if lost := lost_path(reference, self._place, self._is_strict, code.files, code.all_files, was_there):
            self.depends.adds.add(last_name(reference))
            # A tool's folder that the code itself spells out is one that it reads or writes for its users.
            is_dotted = re.match(r"\.(?!github/)\w.*/", reference.name)
            users = code.checkout.files_with(reference.name, code.head) if is_dotted else []
            if user := next(filter(is_code, users), None):
                self.depends.changes.add(user)
            else:
                yield from self._removal(reference, lost, code.all_files.at(lost))

    def _glob(self, reference: Reference) -> Iterator[Evidence]:
        code, root = self._code, self._place.root
        fixed = fixed_part(reference, self._place)
        if any(f"{fixed}/".startswith(f"{submodule}/") for submodule in code.submodules):
            self.unknown = "`applies_to` names files in a submodule, whose history is not read"
            self.depends.changes.add(".gitmodules")
            return
        if first := code.files.first_covered(root, reference.text):
            self.depends.deletes.update([first], self._governed[:1])
            singled = [root + glob for glob in globs.normalised(reference.text)]
            for file in set(singled).intersection(self._governed):
                yield from self._change(reference, file, lambda content: content)
            return
        self.depends.adds.update(map(globs.longest_literal, globs.normalised(reference.text)))
        # A page may be written just ahead of its code, so an entry counts once it has matched.
        if former := code.all_files.covered(root, [reference.text]):
            writing = self._own.writing(reference)
            last = (commit for file in former for commit, _ in code.history.changes(file)[:1])
            if any(self._is_unseen(commit, writing) for commit in last):
                yield from self._removal(reference, fixed, former)

    def _command(self, reference: Reference) -> Iterator[Evidence]:
        code = self._code
        manifests = code.files.manifests(reference.kind)
        if holder := next((it for it in manifests if defines(reference, code.at_head(it))), None):
            self.depends.changes.add(holder)
            return
        for view in self._views(self._own.writing(reference)):
            had = [
                it
                for it in code.all_files.manifests(reference.kind)
                if defines(reference, code.read(view, it))
            ]
            if had:
                self.depends.adds.update(("akefile", ".mk", "package.json"))
                yield from self._loss(reference, had, lambda content: defines(reference, content))
                return

    def _identifier(
        self, reference: Reference, holders: dict[tuple[str, str], list[str]]
    ) -> Iterator[Evidence]:
        word = reference.name
        if files := holders[self._code.head, word]:
            self.depends.changes.add(files[0])
            near = sorted(set(files).intersection(self._governed))
            defining = (file for file in near if substance.definition(self._code.at_head(file), word))
            found = list(islice(defining, _MOST_DEFINITIONS + 1))
            self.depends.changes.update(found)
            for file in found if len(found) <= _MOST_DEFINITIONS else ():
                yield from self._change(reference, file, lambda content: substance.definition(content, word))
        elif had := [
            file
            for commit in self.past_commits(reference)
            for file in holders[commit, word]
            if not is_english(word) or is_outside_comments(self._code.contents.read(commit, file), word)
        ]:
            self.depends.words.add(word)
            yield from self._loss(reference, had, lambda content: bool(words_in(content, {word.encode()})))

    def _removal(self, reference: Reference, lost: str, files: list[str]) -> Iterator[Evidence]:
        history = self._code.history
        deleted = {file: commit for file in files if (commit := self._deletion(file)) is not None}
        if not deleted:
            return
        last = max(deleted.values())
        if self._shared and last == self._own.writing(reference).commit:
            return
        moves = {file: self._followed(file) for file, commit in deleted.items() if commit == last}
        self.depends.deletes.update(filter(None, moves.values()))
        home = destination(lost, moves)
        if not home and lost not in moves:  # a folder may have lost most of those files since it moved
            first = destination(lost, {file: history.renames(last).get(file) for file in moves})
            if first and (kept := self._code.files.at(first)):
                home = first
                self.depends.deletes.add(kept[0])
        found = removal(reference, self._place, history.ids[last], lost, home)
        if reference.kind == PATH or len(files) == 1 == files.count(lost):
            self.lost[found] = lost
        yield found

    def _deletion(self, file: str) -> int | None:
        return next(
            (commit for commit, letter in self._code.history.changes(file) if letter == DELETED), None
        )

    def _followed(self, file: str) -> str | None:
        """Return what a deleted file is called now, if it was moved."""
        for _ in range(_MOST_MOVES):
            commit = self._deletion(file)
            file = "" if commit is None else self._code.history.renames(commit).get(file, "")
            if not file or file in self._code.files:
                break
        return file if file in self._code.files else None

    def _loss(
        self, reference: Reference, files: list[str], holds: Callable[[bytes | None], bool]
    ) -> Iterator[Evidence]:
        """Find the last commit that took something out of the files that held it, wherever they went."""
        code, history = self._code, self._code.history
        names = {name for file in files for name in (file, file in code.files or self._followed(file))}
        changes = ((it, name) for name in names if isinstance(name, str) for it, _ in history.changes(name))
        for commit, file in sorted(changes, reverse=True):
            if any(holds(code.read(parent, file)) for parent in history.parents[commit]):
                if not (self._shared and commit == self._own.writing(reference).commit):
                    yield removal(reference, self._place, history.ids[commit], "", None)
                return

    def _change(self, reference: Reference, file: str, part: Callable[[bytes], bytes]) -> Iterator[Evidence]:
        """Give the last unseen commit that changed part of a file, unless it is back to what was reviewed."""
        code, history, review = self._code, self._code.history, self._own.review
        self.depends.changes.add(file)
        lineage = history.lineage(file) if self._has_unseen(file) else ()
        steps = [
            (commit, name, former)
            for commit, name, former in lineage
            if history.parents[commit] and self._is_unseen(commit, review)
        ]
        if not steps:
            return

        def at(commit: int, *names: str) -> bytes | None:
            content = next((it for name in names if (it := code.read(commit, name)) is not None), None)
            if content is None or (reference.kind == IDENTIFIER and not part(content)):
                return None
            return part(content)

        now, views = part(code.at_head(file)), self._views(review)
        seen = at(views[-1], file, *(former for _, _, former in steps)) if views else None
        if seen is not None and not substance.differs(file, seen, now):
            return
        for commit, name, former in steps:
            before, after = at(history.parents[commit][0], name, former), at(commit, name)
            if before is not None and after is not None and substance.differs(file, before, after):
                yield Evidence(
                    reference.line, reference.text, history.ids[commit], None, CHANGED, reference.kind
                )
                return

    def _has_unseen(self, file: str) -> bool:
        return any(
            self._is_unseen(commit, self._own.review) for commit, _ in self._code.history.changes(file)
        )

    def _is_unseen(self, commit: int, writing: Writing) -> bool:
        history = self._code.history
        if not self._shared or writing.commit is None:
            return history.times[commit] > writing.time
        return commit != writing.commit and (
            history.times[commit] > writing.time or not history.is_ancestor(commit, writing.commit)
        )

    def _views(self, writing: Writing) -> list[int]:
        """List the commits whose code the author may have had: where it was saved, then what was seen.

        The two differ after a rebase or a squash has put newer commits beneath it.
        """
        history = self._code.history
        saved = writing.commit if self._shared else None
        saved = history.last_before(writing.saved, history.head) if saved is None else saved
        if saved is None:
            return []
        beneath = (
            next(iter(history.parents[saved]), None) if self._shared and saved == writing.commit else saved
        )
        seen = history.last_before(writing.time, beneath)
        return [saved] if seen is None or seen == beneath else [saved, seen]
