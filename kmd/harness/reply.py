"""What the engine decides, in no harness's words."""

from collections.abc import Sequence

from kmd.lean_typing import Any, NamedTuple

MOST_SAID = 8000  # bytes of UTF-8


class Reply:
    def __init__(self) -> None:
        self.objections: list[str] = []  # why a call is denied, or the agent is sent back
        self.rules: list[str] = []  # the ids of the gates that deny it, kept out of their authors' reasons
        self.questions: list[str] = []  # why the person must approve a call, where `Harness.can_ask`
        self.notices: list[str] = []  # for the person, where `Harness.shows_notices`
        self.context: list[str] = []
        self.warnings: list[str] = []
        self.report: dict[str, Any] | None = None  # posttool's findings, as data
        self.trace: dict[str, Any] = {}  # what `--explain` prints

    @property
    def notes(self) -> list[str]:
        """The context and the warnings."""
        return list(dict.fromkeys(self.context + self.warnings))

    @property
    def said(self) -> str:
        return joined(self.notes)

    @property
    def whole(self) -> str:
        """The objections and the notes, as one text."""
        return joined(self.objections + self.notes)


class Output(NamedTuple):
    stdout: str | None = None
    stderr: Sequence[str] = ()
    status: int = 0


def joined(lines: Sequence[str]) -> str:
    return "\n".join(bounded(lines))


def bounded(lines: Sequence[str]) -> list[str]:
    """Keep as many lines as a model may be told at once, and count what was left out."""
    kept = _fitting(lines)
    if kept == list(lines):
        return kept
    if kept == list(lines[: len(kept)]):
        return [*kept, f"({len(lines) - len(kept)} more left out)"]
    lost = len("\n".join(lines)) - len("\n".join(kept))
    return [*kept, f"({lost} more characters left out)"]


def left_out(lines: Sequence[str]) -> Sequence[str]:
    """Return the lines of which `bounded` keeps nothing."""
    return lines[len(_fitting(lines)) :]


def _fitting(lines: Sequence[str]) -> list[str]:
    encoded = [line.encode(errors="backslashreplace") for line in lines]
    if len(b"\n".join(encoded)) <= MOST_SAID:
        return list(lines)
    room = MOST_SAID - 60
    for count, line in enumerate(encoded):
        if len(line) > room:
            is_worth_cutting = len(line) >= MOST_SAID // 2 and room > 0
            return [*lines[:count], *([line[:room].decode(errors="ignore")] if is_worth_cutting else [])]
        room -= len(line) + 1
    return list(lines)
