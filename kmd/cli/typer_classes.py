"""Typer's command and group, with plainer help and a quicker start."""

from functools import partial
from typing import Any, get_type_hints

from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

_TEXTS = (str, str | None, list[str] | None)


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _adjust(self, ctx)
        return super().parse_args(ctx, args)


class Group(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _adjust(self, ctx)
        return super().parse_args(ctx, args)


def _adjust(command: Command | Group, ctx: Any) -> None:
    types = get_type_hints(command.callback)
    for parameter in command.get_params(ctx):
        if isinstance(parameter, TyperOption) and parameter.is_flag:
            parameter.metavar = ""  # or help shows `<bool>`, as if it took a value
        elif isinstance(parameter, TyperArgument):
            parameter.metavar = parameter.metavar or (parameter.name or "").upper()
            vars(parameter)["display_type_rich"] = lambda ctx: None  # or help shows `<list[str]>`
        is_text = types.get(parameter.name or "") in _TEXTS
        vars(parameter)["process_value"] = partial(_converted, parameter, is_text)


def _converted(parameter: Any, is_text: bool, ctx: Any, value: Any) -> Any:
    """Pass text and defaults on as they are. Typer would load pydantic, which takes half of a search."""
    is_absent = value is None or value is parameter.default
    if (is_absent and not parameter.required) or (is_text and not is_absent):
        return list(value) if isinstance(value, tuple) else value
    return type(parameter).process_value(parameter, ctx, value)
