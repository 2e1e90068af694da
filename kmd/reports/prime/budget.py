"""Fit sections of text into a number of bytes, by priority."""

from typing import NamedTuple

_FIRST_LINES = 3
_LONGEST_FIRST_LINE = 400
_SHORTEST_FRAGMENT = 60


class Section(NamedTuple):
    heading: str
    lines: list[str]
    rest: str  # how to get what is left out
    priority: int  # the lowest is filled first
    floor: int = 1  # lines that appear whatever the budget


def fit(sections: list[Section], size: int) -> list[str]:
    """Render each non-empty section, in the order given. Only their floors can exceed the budget."""
    drafts = [_Draft(section) for section in sections if section.lines]
    room = size - sum(draft.size for draft in drafts)
    by_priority = sorted(drafts, key=lambda draft: draft.section.priority)
    for draft in by_priority:
        room -= draft.grow(room, _FIRST_LINES, _LONGEST_FIRST_LINE * _FIRST_LINES)
    for draft in by_priority:
        room -= draft.grow(room, len(draft.section.lines), room, with_fragment=True)
    return [str(draft) for draft in drafts]


class _Draft:
    def __init__(self, section: Section) -> None:
        self.section = section
        self._shown = [_cut(line, _SHORTEST_FRAGMENT * 2) for line in section.lines[: section.floor]]

    def __str__(self) -> str:
        return self._text(self._shown)

    @property
    def size(self) -> int:
        return _size(str(self)) + 1

    def grow(self, room: int, most_lines: int, most_bytes: int, with_fragment: bool = False) -> int:
        """Show more, within the room given. Returns the bytes that this took."""
        before, lines = self.size, self.section.lines
        spare = min(room, most_bytes)
        # Showing everything also saves the line that says what was left out.
        if (
            len(lines) <= most_lines
            and sum(map(_size, lines)) <= before + spare
            and _size(self._text(lines)) < before + spare
        ):
            self._shown = list(lines)
            return self.size - before
        for position, line in enumerate(lines[: max(most_lines, self.section.floor)]):
            present = _size(self._shown[position]) if position < len(self._shown) else 0
            if _size(line) - present > spare:
                is_prose = with_fragment and _size(line) > _LONGEST_FIRST_LINE
                if (present or is_prose) and spare > _SHORTEST_FRAGMENT:
                    self._shown[position : position + 1] = [_cut(line, present + spare - 1)]
                break
            self._shown[position : position + 1] = [line]
            spare -= _size(line) - present
        return self.size - before

    def _text(self, shown: list[str]) -> str:
        lines, heading = self.section.lines, self.section.heading
        left_out = len(lines) - len(shown)
        note = [] if shown == lines else [f"(… {left_out or 'some'} more: {self.section.rest})"]
        return "\n".join([heading, *shown, *note] if heading else [*shown, *note])


def _size(line: str) -> int:
    return len(line.encode(errors="replace")) + 1


def _cut(line: str, size: int) -> str:
    if _size(line) <= size + 1:
        return line
    kept = line.encode(errors="replace")[: size - len("…".encode())].decode(errors="ignore")
    start = kept.rfind(" ") + 1
    word = line[start : start + _LONGEST_FIRST_LINE].partition(" ")[0]
    # Part of a path does not open. The one that a line starts with stays whole, and a later one goes.
    if "/" in word and ".md" in word:
        kept = kept[:start] + word if kept[:start] in ("", "- ") else kept[:start]
    return line if kept == line else f"{kept}…"
