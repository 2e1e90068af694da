"""Wire a coding agent to kmd, take the wiring out again, and check it."""
