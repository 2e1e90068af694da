"""Which instruction files a harness loads by itself, so that kmd does not deliver them again."""

import os

from kmd.lean_typing import NamedTuple


class Loading(NamedTuple):
    """Each tuple lists what is read from a folder. Of `A|B`, only the first that exists is."""

    start: tuple[str, ...] = ()  # when the session starts, from its folder and those above
    nested: tuple[str, ...] = ()  # with this call, from the further folders that hold its files
    rules: tuple[str, ...] = ()  # the folders of rule files whose globs it matches against this call's files
    follows_imports: bool = False  # written `@path`

    def at_start(self, folder: str) -> list[str]:
        return _present(folder, self.start)

    def with_call(self, folder: str) -> list[str]:
        return _present(folder, self.nested)


def _present(folder: str, names: tuple[str, ...]) -> list[str]:
    choices = ((os.path.join(folder, name) for name in each.split("|")) for each in names)
    return [file for files in choices if (file := next(filter(os.path.isfile, files), None))]
