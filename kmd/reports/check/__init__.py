"""`kmd check`: the triggers, the governing pages and the vault, applied to a diff."""
