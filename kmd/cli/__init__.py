"""The command line: thin translators between Typer and the functions below."""
