"""What job a tool call does: by the name that a harness gives its tool, or else by the shape of its input."""

from kmd.lean_typing import Any

SHELL, READ, WRITE, EDIT = "bash", "read", "write", "edit"

_EITHER = {"apply_patch", "fs_write", "str_replace_editor", "str_replace_based_edit_tool"}
_NAMES = {
    SHELL: {"bash", "powershell", "shell", "run_shell_command", "execute_bash", "execute_pwsh"}
    | {"exec_command", "shell_command", "local_shell", "run_terminal_cmd", "run_in_terminal"},
    READ: {"read", "read_file", "fs_read", "view"},
    WRITE: {"write", "write_file", "create", "create_file"} | _EITHER,
    EDIT: {"edit", "multiedit", "notebookedit", "replace", "str_replace", "fs_append"} | _EITHER,
}
_NOT_SHELLS = {"slashcommand", "skill"}  # though they take a `command`
_WRITING_VERBS = {"write", "edit", "create", "delete", "remove", "move", "rename", "append"}
_WRITING_VERBS |= {"replace", "patch", "insert", "save", "update"}

# Keys, in lower case and without underscores.
_PATH_KEYS = {"filepath", "notebookpath", "path", "targetfile", "source", "destination", "paths", "files"}
_PATH_KEYS |= {"file", "filename", "relativepath", "absolutepath", "pathinproject", "oldpath", "newpath"}
_LIST_KEYS = {"operations", "replacements", "edits", "files", "paths"}
_TEXT_KEYS = {"content", "contents", "filetext", "newstring", "newstr", "newtext", "edits", "replacements"}


def jobs(tool: str, fields: dict[str, Any]) -> set[str]:
    if known := {job for job, names in _NAMES.items() if tool.lower() in names}:
        return known
    if tool.lower() in _NOT_SHELLS:
        return set()
    command, paths = fields.get("command", fields.get("cmd")), named_paths(fields)
    # An editor's `command` is one word, such as `create`.
    if isinstance(command, list) or (isinstance(command, str) and (" " in command or not paths)):
        return {WRITE, EDIT} if str(command).startswith("*** Begin Patch") else {SHELL}
    if not paths:
        return set()
    if has_writing_name(tool) or not _TEXT_KEYS.isdisjoint(map(_plain, fields)):
        return {WRITE, EDIT}
    return {READ} if _words(tool) & {"read", "view"} else set()


def is_named(wanted: str, tool: str, jobs: set[str]) -> bool:
    """Whether the tool has one of the names in `A|B`, or does the job of one."""
    names = map(str.strip, wanted.lower().split("|"))
    return any(name in jobs or _unspelt(name) == _unspelt(tool) for name in names)


def _unspelt(tool: str) -> str:
    """Drop what harnesses spell differently, as in `mcp__db__drop`, `mcp_db_drop` and `db-drop`."""
    return _plain(tool.lower().removeprefix("mcp_")).replace("-", "")


def has_writing_name(tool: str) -> bool:
    """Whether a name such as `mcp__files__write_file` or `editFiles` says that the tool changes things."""
    return not _WRITING_VERBS.isdisjoint(_words(tool))


def named_paths(fields: dict[str, Any]) -> list[str]:
    """List the paths in a call's input, and in its lists of steps, as written."""
    steps = [it for key, items in fields.items() if _plain(key) in _LIST_KEYS for it in _listed(items)]
    return [
        path
        for each in (fields, *(step for step in steps if isinstance(step, dict)))
        for key, value in each.items()
        if _plain(key) in _PATH_KEYS
        for path in _listed(value)
        if isinstance(path, str)
    ]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _plain(key: object) -> str:
    return str(key).replace("_", "").lower()


def _words(tool: str) -> set[str]:
    name = "".join(letter if letter.isalpha() else " " for letter in tool.rpartition("__")[2])
    parted = "".join(f" {letter}" if letter.isupper() else letter for letter in name)
    return {*f"{name} {parted}".lower().split()}
