"""`kmd config` and `kmd db`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from kmd.cli.common import JsonFlag, VaultArgument, find_vault, print_json, say
from kmd.config.locate import DEFAULT_VAULT, NoVaultError, default_vault
from kmd.config.state import index_path, state_folder
from kmd.errors import KmdError, UsageError
from kmd.index.store import recorded, reset
from kmd.system import cache
from kmd.system.files import kmd_home
from kmd.text.terminal import one_line

_Facts = dict[str, str | None]
Words = Annotated[list[str] | None, typer.Argument(metavar="VAULT | set KEY VALUE | get KEY | unset KEY")]


def config(words: Words = None, as_json: JsonFlag = False) -> None:
    """Show which vault is in force and why, or set, get or unset `default_vault`."""
    match words or []:
        case ["set", key, path] if key == DEFAULT_VAULT and path:
            from kmd.edit.default_vault import set_default_vault

            say(f"{key}: {set_default_vault(path)}")
        case ["get", key] if key == DEFAULT_VAULT:
            if not (value := default_vault()):
                raise typer.Exit(1)
            say(value)
        case ["unset", key] if key == DEFAULT_VAULT:
            from kmd.edit.default_vault import unset_default_vault

            if not unset_default_vault():
                raise KmdError(f"{key} is not set")
            say(f"unset {key}")
        case ["set" | "get" | "unset", *_]:
            raise UsageError(
                f"usage: kmd config set {DEFAULT_VAULT} <path> | get {DEFAULT_VAULT} | unset {DEFAULT_VAULT}"
            )
        case [_, _, *_]:
            raise UsageError("usage: kmd config [<vault-root>]")
        case other:
            _show(next(iter(other), None), as_json)


def _show(positional: str | None, as_json: bool) -> None:
    try:
        root, source = find_vault(positional)
        owner, synced = recorded(index := index_path(root))
        synced = synced if owner == root else None
        entries = [{"vault": root, "index": index, "synced": synced, "source": source}]
        data: object = entries[0]
    except NoVaultError:
        if not (entries := _known_indexes()):
            raise
        data = {"vault": None, "indexes": entries}
    if as_json:
        print_json(data)
    else:
        blocks = ([one_line(f"{key}: {value or 'never'}") for key, value in it.items()] for it in entries)
        print("\n\n".join(map("\n".join, blocks)))


def _known_indexes() -> list[_Facts]:
    indexes = ((path, *recorded(path)) for path in sorted(map(str, Path(kmd_home()).glob("db/*/index.db"))))
    return [{"vault": root, "index": path, "synced": synced} for path, root, synced in indexes if root]


def db(action: Annotated[str, typer.Argument(metavar="reset")], vault: VaultArgument = None) -> None:
    """`db reset` deletes the vault's index and caches. The next command rebuilds them."""
    if action != "reset":
        raise UsageError("usage: kmd db reset [<vault-root>]")
    try:
        root = find_vault(vault).root
    except NoVaultError as error:
        raise UsageError(str(error)) from None
    cache.clear(state_folder(root))
    folder = os.path.dirname(index_path(root))
    say(f"deleted {folder}" if reset(root) else f"no index to delete in {folder}")
