"""`kmd reflect`."""

from kmd.answers import reflect as answers
from kmd.answers.reflection import reflection
from kmd.cli.common import JsonFlag, VaultArgument, ask, find_config, print_json, project_folder
from kmd.hooks.activity import activity


def reflect(vault: VaultArgument = None, as_json: JsonFlag = False) -> None:
    """Report what needs upkeep: expired, drifted and duplicate pages, old questions, stray tags."""
    config = find_config(vault)

    def has_fired(trigger: str) -> bool:
        return bool(activity(config.root, trigger).times)

    data = ask(config, lambda snapshot: answers.reflect(snapshot, project_folder(), has_fired))
    if as_json:
        print_json(data)
    else:
        print(reflection(data))
