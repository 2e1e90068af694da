"""Plain values read from text: YAML, timestamps, near spellings. Knows nothing of vaults."""
