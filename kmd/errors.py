"""Faults that the user can fix. Each entry point turns them into its own kind of reply."""


class KmdError(Exception):
    """The message names the cause and the remedy."""


class UsageError(KmdError):
    """The command was called wrongly."""


class CodedError(KmdError):
    """A failure that MCP clients and skills recognise by its code."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(f"{code}: {message}")
        self.code = code
        self.message = message
