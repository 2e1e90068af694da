"""Walk a vault's files, parse one into a `Page`, and resolve a link. Nothing here writes."""
