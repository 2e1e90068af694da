"""`kmd hook`, for `--help` and for a call with flags before the command. Other calls never reach Typer."""

import typer


def hook(context: typer.Context) -> None:
    """Answer one event from a coding agent, given as JSON on stdin. `kmd hook -h` lists its options."""
    from kmd.hooks import command_line

    raise typer.Exit(command_line.run(context.args))
