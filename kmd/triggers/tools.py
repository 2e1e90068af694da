"""What each harness calls its tools, and which of them write."""

_SHELLS = {"bash", "powershell", "shell", "run_shell_command", "execute_bash", "execute_pwsh", "exec_command"}
_SHELLS |= {"shell_command", "local_shell", "run_terminal_cmd"}
_EITHER = {"apply_patch", "fs_write", "str_replace_editor", "str_replace_based_edit_tool"}
_JOBS = {
    "bash": _SHELLS,
    "read": {"read", "read_file", "fs_read", "view"},
    "write": {"write", "write_file", "create"} | _EITHER,
    "edit": {"edit", "multiedit", "notebookedit", "replace", "str_replace", "fs_append"} | _EITHER,
}
_WRITING_VERBS = {"write", "edit", "create", "delete", "remove", "move", "rename", "append"}
_WRITING_VERBS |= {"replace", "patch"}


def is_named(wanted: str, tool: str) -> bool:
    """Whether the tool has one of the names in `A|B`, or does the job of one."""
    names = [name.strip() for name in wanted.lower().split("|")]
    return any(tool.lower() == name or tool.lower() in _JOBS.get(name, ()) for name in names)


def is_shell(tool: str) -> bool:
    return tool.lower() in _SHELLS


def is_writer(tool: str) -> bool:
    """Whether the tool changes files. Another server's goes by its name, as `mcp__files__write_file`."""
    verbs = tool.lower().rpartition("__")[2].replace("/", "_").replace("-", "_").split("_")
    return is_named("Write|Edit", tool) or not _WRITING_VERBS.isdisjoint(verbs)
