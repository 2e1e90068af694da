"""Which vault, where its state lives, and what `vault.yaml` says.

Hooks import this on every event, so YAML and pydantic load only when a file has changed.
"""
