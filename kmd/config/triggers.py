"""Which triggers apply in a scope."""

import os
from collections.abc import Sequence

from kmd.config.cache import read_checked
from kmd.config.settings import Config
from kmd.config.state import state_folder
from kmd.lean_typing import Any
from kmd.triggers.matchers import Trigger


def effective(
    config: Config, scope: str | None, base: Sequence[Trigger] = ()
) -> tuple[list[Trigger], list[str]]:
    """The triggers in order, and the ids that were passed over as repeats. `base` is from `--triggers`."""
    extra = config.values.get("triggers_extra", {})
    own = extra.get(scope, []) if scope != "_all" else []
    chosen: dict[str, Trigger] = {}
    repeats = []
    for trigger in (*config.values.get("triggers", {}).get(scope, base), *extra.get("_all", []), *own):
        if chosen.setdefault(trigger["id"], trigger) is not trigger:
            repeats.append(trigger["id"])
    return list(chosen.values()), repeats


def read_trigger_file(path: str, root: str) -> list[Trigger]:
    return list(read_checked(os.path.abspath(os.path.expanduser(path)), state_folder(root), _check))


def _check(path: str, text: str) -> Any:
    from kmd.config.checking import check_file
    from kmd.config.trigger_schema import TriggerList

    return check_file(path, text, TriggerList)[0]
