"""Work out the text that a call would leave in files, from its input and the files as they are."""

import os
import re
from collections.abc import Iterator

from kmd.lean_typing import TYPE_CHECKING, Any
from kmd.system.files import text_of
from kmd.system.paths import holds
from kmd.triggers.call import Call
from kmd.triggers.changes import FileChange

if TYPE_CHECKING:
    from kmd.shell.commands import Command

_OLD = ("old_string", "old_str", "oldString", "oldStr", "oldText", "old_text")
_NEW = (
    "new_string",
    "new_str",
    "newString",
    "newStr",
    "newText",
    "new_text",
    "new_source",
    "insert_text",
    "code",
    "code_edit",
)
_WHOLE = ("content", "file_text", "contents", "text", "fileText")
_SEVERAL = ("edits", "replacements")
_SUBSTITUTION = r"(?:^|[;\n{\d$/\s])s([/|#,@!:~])((?:\\.|(?!\1).)*)\1((?:\\.|(?!\1)[^\\])*)\1"
_INSERTION = r"(?:^|[;\n])\s*(?:\d+|\$|/(?:\\.|[^/\\])*/)?\s*[aic](?:\\\n?|\s+|(?<=[\d$/][aic]))(.+)"


class Draft:
    """The files as the call's steps so far would leave them. None is a file that does not exist."""

    def __init__(self, call: Call) -> None:
        self.call = call
        self.before: dict[str, str | None] = {}
        self.after: dict[str, str | None] = {}
        self.partial: set[str] = set()  # files that cannot be said to lack anything
        self._fragments: list[FileChange] = []

    def read(self, path: str) -> str | None:
        if path not in self.before:
            self.before[path] = self.call.given[path] if path in self.call.given else _on_disk(path)
        return self.after.get(path, self.before[path])

    def write(self, path: str, text: str | None) -> None:
        self.read(path)
        self.after[path] = text

    def append(self, path: str, text: str) -> None:
        self.write(path, (self.read(path) or "") + text)

    def replace(self, path: str, old: str, new: str, *, everywhere: bool = False) -> None:
        """Replace text, so that whole lines are judged. If the file does not hold it, the pieces are."""
        text = (self.read(path) or "").replace("\r\n", "\n")
        if old and old in text:
            self.write(path, text.replace(old, new, -1 if everywhere else 1))
        else:
            self._fragments.append(FileChange.between(path, old, new))

    def changes(self) -> list[FileChange]:
        whole = []
        for path, text in self.after.items():
            is_created = self.before[path] is None and text is not None
            whole.append(
                FileChange.between(path, None if is_created else self.before[path] or "", text or "")
            )
            whole[-1].is_whole = path not in self.partial
        return [*whole, *self._fragments]


def drafted(call: Call, before: int | None = None) -> Draft:
    """Apply a call, or the commands of a shell line that come before one."""
    draft = Draft(call)
    if call.line is not None:
        for command in call.spelt_out[:before]:
            _run(draft, command)
    elif any("*** " in text for text in call.patches):
        for text in call.patches:
            _patch(draft, text, call.cwd)
    elif call.written:
        several = [
            it for key in _SEVERAL if isinstance(call.fields.get(key), list) for it in call.fields[key]
        ]
        for fields in (it for it in several or [call.fields] if isinstance(it, dict)):
            own = Call(call.tool, fields, call.cwd, list).files if several else []
            for path in (own or call.files)[:1]:
                _edit(draft, path, fields, appends="append" in f"{call.tool} {call.fields.get('command')}")
    return draft


def made_by_tool(call: Call) -> list[str]:
    """List the files that a call other than the shell's would create, if they are not there."""
    if any("*** " in text for text in call.patches):
        return [change.path for change in call.changes if change.is_created]
    is_edit = any(call.fields.get(key) for key in (*_OLD, *_SEVERAL))
    return [] if is_edit or "delete" in call.tool.lower() or "remove" in call.tool.lower() else call.written


def _edit(draft: Draft, path: str, fields: dict[str, Any], *, appends: bool) -> None:
    old, new, whole = (
        next((fields[key] for key in keys if isinstance(fields.get(key), str)), None)
        for keys in (_OLD, _NEW, _WHOLE)
    )
    if appends:
        draft.append(path, new or whole or "")
    elif new is None and whole is not None:
        draft.write(path, whole)
    elif old == "" and draft.read(path) is None:
        draft.write(path, new)
    elif new is not None:
        everywhere = any(fields.get(key) for key in ("replace_all", "replaceAll", "allow_multiple"))
        draft.replace(path, (old or "").replace("\r\n", "\n"), new, everywhere=everywhere)


def _patch(draft: Draft, text: str, folder: str) -> None:
    from kmd.shell.patches import sections

    for old_name, new_name, hunks in sections(text):
        source, target = (
            name and os.path.normpath(os.path.join(folder, name)) for name in (old_name, new_name)
        )
        if source and source != target:
            _move(draft, source, target)
        if target and not source:
            draft.write(target, "".join(new for _, new in hunks))
        elif target:
            for old, new in hunks:
                draft.replace(target, old, new)


def _move(draft: Draft, source: str, target: str | None) -> None:
    if target:
        _copy(draft, source, target)
        if draft.before[source] is not None and any(holds(root, source) for root in draft.call.roots):
            draft.partial.add(target)  # a renamed file is not new, and so lacks nothing
    draft.write(source, None)


def _copy(draft: Draft, source: str, target: str) -> None:
    if (text := draft.read(source)) is None or source in draft.partial:
        draft.partial.add(target)
    draft.write(target, text or "")


def _run(draft: Draft, command: "Command") -> None:
    from kmd.shell import writes
    from kmd.shell.commands import UNKNOWN, as_typed

    program, arguments = command.program, command.arguments()
    if command.words[:2] in (["git", "mv"], ["git", "rm"]) and not arguments.has("--cached"):
        return _run(draft, command.running(command.words[1:]))
    if program in ("apply_patch", "patch") or command.words[:2] == ["git", "apply"]:
        named = (draft.read(path) or "" for word in arguments.operands[1:] if (path := command.locate(word)))
        if program == "apply_patch" or not arguments.has("--check --stat --dry-run --cached -R --reverse"):
            text = "\n".join([*command.words[1:], *named, input_of(draft, command)])
            _patch(draft, as_typed(text), command.folder or "")
    elif program in ("cp", "mv", "install"):
        for source, target in writes.copies(command):
            (_move if program == "mv" else _copy)(draft, source, target)
    elif program in ("", "tee", "sponge", "touch", "rm", "sed", "gsed", "perl"):
        text = input_of(draft, command) if program in ("", "tee", "sponge") else ""
        for path in _files(command):
            if UNKNOWN in text or (program in ("tee", "sponge") and not text):
                draft.partial.add(path)
            if program in ("sed", "gsed", "perl"):
                _stream_edit(draft, path, command)
            elif program == "rm":
                draft.write(path, None)
            elif program == "touch" or command.appends or arguments.has("-a --append"):
                draft.append(path, as_typed(text))
            else:
                draft.write(path, as_typed(text))
    return None


def input_of(draft: Draft, command: "Command") -> str:
    """Return a command's standard input, with the files that it is fed."""
    from kmd.shell.commands import UNKNOWN

    paths = [command.locate(word) for word in command.inputs]
    texts = (draft.read(path) if path and path not in draft.partial else None for path in paths)
    return "".join(UNKNOWN if text is None else text for text in texts) + command.stdin


def _files(command: "Command") -> Iterator[str]:
    from kmd.shell.reads import expanded
    from kmd.shell.writes import written_by

    for path in written_by(command):
        if not path.endswith(("/", "/**")) and "\0" not in path:
            yield from map(os.path.normpath, expanded(path) or [path])


def _stream_edit(draft: Draft, path: str, command: "Command") -> None:
    """Read the plain text of `s/old/new/`, and of sed's `a`, `i` and `c`."""
    from kmd.shell.commands import as_typed

    def plain(text: str) -> str:
        return re.sub(r"(?s)\\(.)", lambda it: {"n": "\n", "t": "\t"}.get(it[1], it[1]), as_typed(text))

    scripts = [word for word in command.words[1:] if word[:1] != "-" and command.locate(word) != path]
    for script in scripts:
        if command.program != "perl" and (inserted := re.match(_INSERTION, script, re.DOTALL)):
            draft.replace(path, "", plain(inserted[1]))
            continue
        for _, old, new in re.findall(_SUBSTITUTION, script):
            draft.replace(path, plain(old), plain(new.replace("&", old) if "\\&" not in new else new))


def _on_disk(path: str) -> str | None:
    """Read a file. One that is there but cannot be read counts as empty."""
    text = text_of(path)
    return "" if text is None and os.path.lexists(path) else text
