"""Wire a coding agent to kmd, or take the wiring out again."""
