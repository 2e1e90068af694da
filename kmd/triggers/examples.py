"""Run a trigger's examples. They take place where no file is, so that they mean the same in every clone."""

import os
from collections.abc import Mapping

from kmd.lean_typing import Any
from kmd.text.globs import Globs
from kmd.triggers import order
from kmd.triggers.call import Call
from kmd.triggers.conditions import UNMET, conditions_of
from kmd.triggers.edits import drafted
from kmd.triggers.matchers import HIT, Prompt, match_call, match_prompt
from kmd.triggers.trigger import Trigger

_NOWHERE = os.path.abspath("/kmd-example-project")
Example = str | Mapping[str, Any]


def verdict(trigger: Trigger, example: Any) -> str:
    """Return `hit`, or say what missed. `when` is left out, as it is about the vault."""
    if trigger.on == "prompt":
        return HIT if HIT in match_prompt(trigger, Prompt(example)).values() else "miss"
    session = _Session(trigger, example)
    if (matched := match_call(trigger, session.call)) != HIT:
        return matched
    for condition in conditions_of(trigger):
        if condition.key != "when" and (state := condition.test(trigger, session)) != UNMET:
            return f"{condition.key}: {state}"
    return HIT


class _Session:
    """An example's call, and the facts that its earlier steps leave. A step's time is its number."""

    def __init__(self, trigger: Trigger, example: Example) -> None:
        setting = {} if isinstance(example, str) else example
        self._branch = setting.get("branch")
        self._files: dict[str, str | None] = {}
        self._work: dict[str, float] = {}
        self._last_run: float | None = None
        for moment, step in enumerate(setting.get("after", ()), 1):
            call = self._call(step)
            self._files |= drafted(call).after
            self._work |= {os.path.normpath(path.removesuffix("/**")): moment for path in call.written}
            if trigger.awaited and order.counts_as_run(trigger, call):
                self._last_run = moment
        self.call = self._call(example)

    def _call(self, step: Example) -> Call:
        step = {"run": step} if isinstance(step, str) else step
        tool, arguments = step.get("tool", ""), step.get("input", {})
        if "run" in step:
            tool, arguments = "Bash", {"command": step["run"]}
        elif "read" in step:
            tool, arguments = "Read", {"file_path": step["read"]}
        elif "create" in step:
            tool, arguments = "Write", {"file_path": step["create"], "content": step.get("new", "")}
        elif "edit" in step:
            texts = {"old_string": step.get("old", ""), "new_string": step.get("new", "")}
            tool, arguments = "Edit", {"file_path": step["edit"], **texts}
        call = Call(tool, arguments, _NOWHERE, lambda: [_NOWHERE])
        if "edit" in step and call.files and self._files.get(call.files[0]) is None:
            self._files[call.files[0]] = step.get("old", "")
        call.given, call.given_branch = dict(self._files), self._branch
        return call

    def work(self) -> Mapping[str, float]:
        return self._work

    def last_run(self, trigger: Trigger) -> float | None:
        return self._last_run

    def last_updated(self, *lists: Globs) -> list[float | None]:
        return [None for _ in lists]
