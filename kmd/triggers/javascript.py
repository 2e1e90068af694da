"""Rewrites a JavaScript regex (no `u`, `m` or `s` flag) as a Python one that matches the same text."""

import re

_WORD = "A-Za-z0-9_"
_OUTSIDE_CLASS = {
    "b": r"(?a:\b)",
    "B": r"(?!(?a:\b))",
    "d": "[0-9]",
    "D": "[^0-9]",
    "w": f"(?-i:[{_WORD}])",
    "W": f"(?-i:[^{_WORD}])",
    "s": r"\s",
    "S": r"\S",
}
_INSIDE_CLASS = {"d": "0-9", "D": r"\D", "w": _WORD, "W": r"\W", "s": r"\s", "S": r"\S"}
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "f": "\f", "v": "\v", "b": "\b"}
_GROUPS = ("(?:", "(?=", "(?!", "(?<=", "(?<!")
_HEX = frozenset("0123456789abcdefABCDEF")
_ANYTHING = "(?s:.)"


class NoEqual(ValueError):
    """The regex is good JavaScript, but Python cannot match as it does."""


class Translation:
    """`python` is the regex. Syntax errors are left in it, for the compiler to name."""

    def __init__(self, source: str, *, dot_all: bool = False) -> None:
        self._source, self._at = source, 0
        self._dot = _ANYTHING if dot_all else r"[^\n\r]"
        self._open: list[str | int] = []  # a number stands for a capturing group
        self._names: list[str] = []
        self._has_choice = False
        self.is_negative = False
        self._pieces: list[str] = []
        while self._at < len(source):
            if (character := source[self._at]).isalnum():
                self._at += 1
                self._pieces.append(character)
            else:
                self._pieces.append(self._piece())
        self.python = "".join(self._pieces)

    @property
    def opening(self) -> str:
        """Text that every match starts with. Where it is absent, compiling can be spared."""
        letters = ""
        for piece in () if self._has_choice else self._pieces:
            if piece[0] in "*?{":
                return letters[:-1]
            if piece.isalnum() or piece == re.escape(piece[-1]):
                letters += piece[-1]
            elif letters or piece not in ("^", _OUTSIDE_CLASS["b"]):
                break
        return letters

    def _take(self, count: int = 1) -> str:
        self._at += count
        return self._source[self._at - count : self._at]

    def _ahead(self, text: str) -> bool:
        return self._source.startswith(text, self._at)

    def _through(self, closer: str) -> str:
        end = self._source.find(closer, self._at)
        if end < 0:
            raise re.error(f"missing {closer}")
        return self._take(end + 1 - self._at)[:-1]

    def _piece(self) -> str:
        if self._ahead("("):
            return self._group()
        character = self._take()
        match character:
            case "\\":
                return self._escape()
            case "[":
                return self._class()
            case "{":
                return self._count()
            case ".":
                return self._dot
            case "$":
                return r"\Z"
            case ")":
                del self._open[-1:]
            case "|":
                self._has_choice |= not self._open
        return character if character in ")|^*+?" else re.escape(character)

    def _group(self) -> str:
        for opener in _GROUPS:
            if self._ahead(opener):
                self.is_negative |= opener.endswith("!")
                self._open.append(opener)
                return self._take(len(opener))
        if self._ahead("(?") and not self._ahead("(?<"):
            self._open.append("(?")
            return self._take(2)
        named = self._ahead("(?<")
        self._take(3 if named else 1)
        self._names.append(self._through(">") if named else "")
        self._open.append(len(self._names))
        return "("

    def _count(self) -> str:
        inside, closed, _ = self._source[self._at : self._at + 50].partition("}")
        least, _, most = inside.partition(",")
        if closed and inside.isascii() and least.isdigit() and (not most or most.isdigit()):
            return "{" + self._take(len(inside) + 1)
        return r"\{"

    def _escape(self) -> str:
        letter = self._source[self._at : self._at + 1]
        if letter in _OUTSIDE_CLASS:
            return _OUTSIDE_CLASS[self._take()]
        if self._ahead("k<") and "(?<" in self._source:
            name = self._through(">")[2:]
            return self._reference(self._names.index(name) + 1 if name in self._names else 0)
        if letter and letter in "123456789" and int(letter) <= self._source.count("("):
            two = self._source[self._at : self._at + 2]
            is_two = two.isdecimal() and int(two) <= len(self._names)
            return self._reference(int(self._take(2 if is_two else 1)))
        return re.escape(self._escaped_character())

    def _reference(self, group: int) -> str:
        if not 0 < group <= len(self._names) or group in self._open:
            raise NoEqual("it refers to a group that has not ended yet")
        if "(?<=" in self._open or "(?<!" in self._open:
            raise NoEqual("it refers to a group from inside a lookbehind")
        return rf"(?({group})\{group})"  # a group that took no part matches nothing, and succeeds

    def _escaped_character(self) -> str:
        letter = self._take()
        if not letter:
            raise re.error("a backslash ends the pattern")
        rest = self._source[self._at : self._at + 4]
        width = {"x": 2, "u": 4}.get(letter, 0)
        if width and len(rest) >= width and _HEX.issuperset(rest[:width]):
            return self._code_unit(int(self._take(width), 16))
        if letter == "c" and rest[:1].isascii() and rest[:1].isalpha():
            return chr(ord(self._take()) % 32)
        if letter in "01234567":
            more = rest[: 2 if letter < "4" else 1]
            return chr(int(letter + self._take(len(more) - len(more.lstrip("01234567"))), 8))
        return _CONTROLS.get(letter, letter)

    def _code_unit(self, code: int) -> str:
        if not 0xD800 <= code <= 0xDFFF:
            return chr(code)
        low = self._source[self._at : self._at + 6].lower()
        if code < 0xDC00 and len(low) == 6 and _HEX.issuperset(low[2:]) and r"\udc00" <= low <= r"\udfff":
            return chr(0x10000 + (code - 0xD800) * 0x400 + int(self._take(6)[2:], 16) - 0xDC00)
        raise NoEqual("it names half of a surrogate pair; write the character itself")

    def _class(self) -> str:
        negation = self._take() if self._ahead("^") else ""
        members = []
        while not self._ahead("]"):
            member = self._member()
            if self._ahead("-") and not self._ahead("-]"):
                self._take()
                last = self._member()
                is_range = not {member, last} & {*_INSIDE_CLASS.values()}
                members += [member, "-" if is_range else r"\-", last]
            else:
                members.append(member)
        self._take()
        if not members:
            return _ANYTHING if negation else "(?!)"
        written = f"[{negation}{''.join(members)}]"
        # Without the empty lookahead, `re` scans for the first character by the outer flags, and misses some.
        return f"(?a:(?=){written})" if r"\W" in members or r"\D" in members else written

    def _member(self) -> str:
        character = self._take()
        if not character:
            raise re.error("unterminated character set")
        if character != "\\":
            return re.escape(character)
        if self._source[self._at : self._at + 1] in _INSIDE_CLASS:
            return _INSIDE_CLASS[self._take()]
        return re.escape(self._escaped_character())
