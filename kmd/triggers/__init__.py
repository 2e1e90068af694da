"""Whether a trigger matches a prompt or a tool call. Knows nothing of vaults or harnesses."""
