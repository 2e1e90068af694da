"""The operating system and git: paths, atomic writes, locks, the JSON cache. Knows nothing of vaults."""
