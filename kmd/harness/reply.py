"""What the engine decides, in no harness's words."""

from collections.abc import Sequence

from kmd.lean_typing import Any, NamedTuple

MOST_CHARACTERS = 8000


class Reply:
    def __init__(self) -> None:
        self.objections: list[str] = []  # why a call is denied, or the agent is sent back
        self.questions: list[str] = []  # why the person must approve a call, where `Harness.can_ask`
        self.notices: list[str] = []  # for the person, where `Harness.shows_notices`
        self.context: list[str] = []
        self.warnings: list[str] = []
        self.report: dict[str, Any] | None = None  # posttool's findings, as data
        self.trace: dict[str, Any] = {}  # what `--explain` prints

    @property
    def said(self) -> str:
        """The context and the warnings, as one text."""
        return joined(list(dict.fromkeys(self.context + self.warnings)))


class Output(NamedTuple):
    stdout: str | None = None
    stderr: Sequence[str] = ()
    status: int = 0


def joined(lines: Sequence[str]) -> str:
    return "\n".join(bounded(lines))


def bounded(lines: Sequence[str]) -> list[str]:
    """Keep as many lines as a model may be told at once, and count what was left out."""
    whole = "\n".join(lines)
    if len(whole) <= MOST_CHARACTERS:
        return list(lines)
    room = MOST_CHARACTERS - 60
    kept: list[str] = []
    for line in lines:
        if len(line) > room and len(line) < MOST_CHARACTERS // 2:
            return [*kept, f"({len(lines) - len(kept)} more left out)"]
        kept.append(line[: max(room, 0)])
        room -= len(line) + 1
        if room < -1:
            break
    return [*kept, f"({len(whole) - len(chr(10).join(kept))} more characters left out)"]
