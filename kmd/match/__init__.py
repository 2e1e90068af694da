"""Does this pattern match this text, path or call. Knows nothing of vaults."""
