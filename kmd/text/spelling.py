"""Suggestions for a misspelt name."""

import json
from collections.abc import Iterable


def closest(word: str, choices: Iterable[str]) -> str | None:
    """Return the choice that the word is a typo of, if any."""
    from difflib import get_close_matches

    by_folded = {choice.casefold(): choice for choice in choices}
    found = get_close_matches(word.strip().casefold(), by_folded, n=1, cutoff=0.7)
    return by_folded[found[0]] if found else None


def suggest(word: str, choices: Iterable[str]) -> str:
    """Suggest what to write for a word that is not among the choices."""
    choices = list(choices)
    if near := closest(word, choices):
        return f'did you mean "{near}"?'
    if begun := [choice for choice in choices if closest(word, [choice.partition("-")[0]])]:
        return f"did you mean {' or '.join(map(json.dumps, begun))}?"
    return f"use one of: {', '.join(choices)}" if choices else "none is declared"
