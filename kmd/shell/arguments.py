"""Tell a program's options from its operands."""

from collections.abc import Sequence


class Arguments:
    """A program's options and operands. `valued` names the options that take a value: "-o --output".

    getopt will not do, since it stops at an option that it was not told of.
    """

    def __init__(self, words: Sequence[str], valued: str = "", *, options_first: bool = False) -> None:
        self.options: list[tuple[str, str]] = []
        self.operands: list[str] = []
        takes_value = valued.split()
        rest = iter(words)
        for word in rest:
            if word == "--":
                self.operands += rest
            elif not word.startswith("-") or word == "-":
                self.operands += [word, *rest] if options_first else [word]
            elif word.startswith("--"):
                name, equals, value = word.partition("=")
                self.options.append((name, next(rest, "") if name in takes_value and not equals else value))
            else:
                for end, letter in enumerate(word[1:], 2):
                    if f"-{letter}" in takes_value:
                        self.options.append((f"-{letter}", word[end:] or next(rest, "")))
                        break
                    self.options.append((f"-{letter}", ""))

    def values(self, names: str) -> list[str]:
        return [value for name, value in self.options if name in names.split()]

    def has(self, names: str) -> bool:
        return bool(self.values(names))
