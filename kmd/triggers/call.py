"""A tool call, seen in the ways that triggers ask about. Each is worked out when first asked for."""

import json
import os
from collections.abc import Callable, Mapping
from functools import cached_property

from kmd.lean_typing import TYPE_CHECKING, Any
from kmd.system.paths import nameable, native, spellings
from kmd.triggers import tools

if TYPE_CHECKING:
    from kmd.shell.commands import Command
    from kmd.triggers.changes import FileChange

_PATCH_KEYS = ("patch", "patchText", "input", "command")
_FOLDER_KEYS = ("workdir", "cwd", "dir_path", "working_directory", "directory")
_GLOB_KEYS = ("glob", "include", "include_pattern", "includePattern")
_MOST_GUESSED = 20_000  # characters of a shell line
_PUNCTUATION = str.maketrans(dict.fromkeys("'\"`;&|<>()=\0", " "))


class Call:
    within: str | None = None  # if set, globs match only the files in this folder
    # What an example states, in place of the disk: files' text by absolute path, and the branch.
    given: Mapping[str, str | None] = {}
    given_branch: str | None = None

    def __init__(self, tool: str, arguments: Any, cwd: str, roots: Callable[[], list[str]]) -> None:
        """`roots` gives the folders that globs start from: the project's root, and its other worktrees."""
        self.tool, self.arguments, self.cwd, self._roots = tool, arguments, cwd, roots
        self.fields: dict[str, Any] = arguments if isinstance(arguments, dict) else {}
        self.memo: dict[Any, Any] = {}  # what the matchers work out, and several triggers need

    @cached_property
    def roots(self) -> list[str]:
        return self._roots()

    @cached_property
    def jobs(self) -> set[str]:
        return tools.jobs(self.tool, self.fields)

    @property
    def only_reads(self) -> bool:
        return tools.is_named("Read|Grep|Glob", self.tool, self.jobs)

    @cached_property
    def line(self) -> str | None:
        """What a shell call runs, as typed."""
        if tools.SHELL not in self.jobs:
            return None
        line = self.fields.get("command", self.fields.get("cmd", self.arguments))
        if isinstance(line, list):
            import shlex

            line = shlex.join(map(str, line))
        return nameable(line) if isinstance(line, str) else ""

    @cached_property
    def json(self) -> str:
        arguments = {} if self.arguments is None else self.arguments
        if self.line is not None and self.fields:
            arguments = {key: value for key, value in self.fields.items() if key != "description"}
        return json.dumps(arguments, ensure_ascii=False, separators=(",", ":"))

    @property
    def folder(self) -> str:
        """Where a shell call starts."""
        return os.path.normpath(os.path.join(self.cwd, *map(nameable, self._strings(_FOLDER_KEYS)[:1])))

    @cached_property
    def commands(self) -> list["Command"]:
        return self._parsed(spelt_out=False)

    @cached_property
    def spelt_out(self) -> list["Command"]:
        """The commands, with the text that they pass in full."""
        return self._parsed(spelt_out=True)

    def _parsed(self, *, spelt_out: bool) -> list["Command"]:
        if not self.line:
            return []
        from kmd.shell.line import commands

        is_powershell = self.tool.lower() in ("powershell", "execute_pwsh")
        return commands(
            self.line.replace("\\", "/") if is_powershell else self.line, self.folder, spelt_out=spelt_out
        )

    @cached_property
    def spellings(self) -> list[str]:
        return [spelling for command in self.commands for spelling in command.spellings()]

    @property
    def patches(self) -> list[str]:
        """The texts of the input that may be patches."""
        return [self.arguments] if isinstance(self.arguments, str) else self._strings(_PATCH_KEYS)

    @cached_property
    def files(self) -> list[str]:
        """The absolute paths that the input names. A shell line's words are not among them."""
        named = tools.named_paths(self.fields)
        if (texts := self.patches) and (self.line is None or "apply_patch" in self.line):
            from kmd.shell.patches import in_patch

            named += [path for text in texts for path in in_patch(text)]
        usable = map(native, filter(None, map(nameable, named)))
        return [os.path.normpath(os.path.join(self.cwd, os.path.expanduser(path))) for path in usable]

    @cached_property
    def written(self) -> list[str]:
        """The absolute paths that it would change. A shell call's are as `writers` gives them."""
        if self.line is not None:
            from kmd.shell.writes import written_by

            paths = (path for command in self.commands for path in written_by(command))
            return [path for path in dict.fromkeys(paths) if "\0" not in path]
        is_writer = bool(self.jobs & {tools.WRITE, tools.EDIT}) or tools.has_writing_name(self.tool)
        return self.files if is_writer and self.fields.get("command") != "view" else []

    @cached_property
    def read(self) -> list[str]:
        """The absolute paths that it would show or copy, in the form of `written`."""
        if self.line is not None:
            from kmd.shell.reads import shown_by

            paths = (path for command in self.commands for path in shown_by(command))
            return [path for path in dict.fromkeys(paths) if "\0" not in path]
        words = {*self.tool.lower().rpartition("__")[2].replace("-", "_").split("_")}
        if "grep" in words or {"search", "content"} <= words:
            from kmd.shell.reads import searched

            names = (name for each in self._strings(_GLOB_KEYS) for name in nameable(each).split())
            return searched([path.replace(os.sep, "/") for path in self.files or [self.cwd]], names)
        is_reader = tools.READ in self.jobs
        return self.files if is_reader or self.fields.get("command") == "view" else []

    @cached_property
    def created(self) -> list[str]:
        """The absolute paths that it would write, and that do not exist yet."""
        if self.line is not None:
            from kmd.shell.writes import made_by

            paths = [path for command in self.commands for path in made_by(command) if "\0" not in path]
        elif any(map(self._is_missing, self.written)):
            from kmd.triggers.edits import made_by_tool

            paths = made_by_tool(self)
        else:
            return []
        return list(filter(self._is_missing, map(os.path.normpath, paths)))

    @cached_property
    def changes(self) -> list["FileChange"]:
        """What it would do to the text of files, as far as its input shows. Paths are absolute."""
        from kmd.triggers.edits import drafted

        return drafted(self).changes()

    def spellings_of(self, path: str) -> list[str]:
        """Spell a path as written, and past any symlink."""
        if (key := ("spellings", path)) not in self.memo:
            self.memo[key] = spellings(path)
        return list(self.memo[key])

    def _is_missing(self, path: str) -> bool:
        return self.given[path] is None if path in self.given else not os.path.lexists(path)

    @cached_property
    def guessed_paths(self) -> list[str]:
        """More absolute paths than a shell line touches, found without parsing it, which is slow."""
        line = (self.line or "")[:_MOST_GUESSED].replace("${HOME}", "~").replace("$HOME", "~")
        words = line.translate(_PUNCTUATION).replace("\\", "/").split()
        folders = [self.folder]
        for before, word in zip(words, words[1:], strict=False):  # noqa: RUF007
            if before.lower() in ("cd", "pushd", "-c", "set-location") and len(folders) < 8:
                folders += [os.path.join(folder, os.path.expanduser(word)) for folder in folders]
        found = (
            os.path.join(folder, os.path.expanduser(word))
            for word in dict.fromkeys(words)
            for folder in folders
            if "." in word or "/" in word or ">" in line or os.path.exists(os.path.join(folder, word))
        )
        return list(map(os.path.normpath, found))

    def seen_from(self, roots: list[str], within: str | None) -> "Call":
        """Return the same call, for globs that start elsewhere."""
        other = Call(self.tool, self.arguments, self.cwd, lambda: roots)
        vars(other).update(vars(self), roots=roots, within=within)
        return other

    def _strings(self, keys: tuple[str, ...]) -> list[str]:
        return [self.fields[key] for key in keys if isinstance(self.fields.get(key), str)]
