"""Say in words when a trigger fires."""

from kmd.lean_typing import Any
from kmd.triggers.conditions import conditions_of
from kmd.triggers.matchers import matchers_on
from kmd.triggers.trigger import Trigger, listed

_SUBJECTS = {"prompt": "A prompt that", "pretool": "A call that", "stop": "The end of a turn"}


def describe(trigger: Trigger) -> str:
    """Return a phrase such as "A call that runs `git push`, on the branch `main`"."""
    matchers = [
        _filled(it.wording, trigger.written[it.key])
        for it in matchers_on(trigger.on)
        if it.key in trigger.written
    ]
    conditions = [_filled(it.wording, trigger.written[it.key]) for it in conditions_of(trigger)]
    matched = (" or " if trigger.on == "prompt" else ", ").join(matchers)
    return ", ".join([f"{_SUBJECTS[trigger.on]} {matched}".strip(), *conditions])


def _filled(wording: str | dict[str, str], value: Any) -> str:
    if isinstance(wording, dict):
        parts = value if isinstance(value, dict) else {}
        return ", ".join(_filled(phrase, parts[key]) for key, phrase in wording.items() if key in parts)
    wanted = " or ".join(f"`{each}`" for each in listed(value) if each[:1] != "!")
    excluded = " or ".join(f"`{each[1:]}`" for each in listed(value) if each[:1] == "!")
    return wording.format(f"{wanted} but not {excluded}" if excluded else wanted)
