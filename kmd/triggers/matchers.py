"""Does a trigger's matcher hit. The hook, `--explain` and the check of `examples` all ask here."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from kmd.lean_typing import Any
from kmd.triggers import tools
from kmd.triggers.call import Call

Trigger = Mapping[str, Any]  # an entry as vault.yaml has it, already checked

PROMPT_MATCHERS = ("keywords", "intent")
CALL_MATCHERS = ("tool", "args_match", "files", "command", "writes")


def listed(value: str | Sequence[str] | None) -> Sequence[str]:
    return [value] if isinstance(value, str) else value or []


def match_call(trigger: Trigger, call: Call) -> str:
    """`hit`, or the first matcher that missed. Each imports what it needs, since most calls need little."""
    if trigger.get("tool") and not tools.is_named(trigger["tool"], call.tool):
        return "tool-miss"
    if "args_match" in trigger and not _has_arguments(call, trigger["args_match"]):
        return "args-miss"
    if trigger.get("files") and not _has_paths(call, trigger["files"], written=False):
        return "files-miss"
    if trigger.get("command") and not _has_command(call, listed(trigger["command"])):
        return "command-miss"
    if trigger.get("writes") and not _has_paths(call, listed(trigger["writes"]), written=True):
        return "writes-miss"
    return "hit"


def _has_arguments(call: Call, pattern: str) -> bool:
    from kmd.triggers import regexes

    # `^(?!.*"cwd")` was written for the JSON, and would match any bare command line.
    typed = [call.line] if call.line and not regexes.is_negative(pattern) else []
    return regexes.found([pattern], [*typed, call.json])


def _has_command(call: Call, sources: Sequence[str]) -> bool:
    if not call.line:
        return False
    from kmd.triggers import regexes

    return regexes.found(sources, call.spellings, as_command=True)


def _has_paths(call: Call, wanted: Sequence[str], *, written: bool) -> bool:
    if not (call.written if written else call.files):
        return False
    from kmd.triggers import paths

    return paths.writes_any(call, wanted) if written else paths.names_any(call, wanted)


class Prompt:
    def __init__(self, text: str) -> None:
        self.text = text.encode(errors="replace").decode()  # JSON can carry half a surrogate pair

    def match(self, trigger: Trigger) -> dict[str, str]:
        """`hit`, `miss` or `unset`, for each matcher."""
        tests = {"keywords": self._has_keyword, "intent": self._has_intent}
        return {
            key: ("hit" if test(listed(trigger[key])) else "miss") if trigger.get(key) else "unset"
            for key, test in tests.items()
        }

    def _has_keyword(self, keywords: Sequence[str]) -> bool:
        from kmd.text.words import phrase

        query = " OR ".join(map(phrase, keywords))
        return (
            self._table.execute("SELECT 1 FROM prompt WHERE prompt MATCH ?", (query,)).fetchone() is not None
        )

    def __del__(self) -> None:
        if "_table" in vars(self):
            self._table.close()

    def _has_intent(self, sources: Sequence[str]) -> bool:
        from kmd.triggers import regexes

        return regexes.found(sources, [self.text], ignore_case=True)

    @cached_property
    def _table(self) -> Any:
        import sqlite3

        from kmd.text.words import TOKENIZER, fold

        db = sqlite3.connect(":memory:")
        db.execute(f"CREATE VIRTUAL TABLE prompt USING fts5(words, content='', tokenize='{TOKENIZER}')")
        db.execute("INSERT INTO prompt (rowid, words) VALUES (1, ?)", (fold(self.text),))
        return db
