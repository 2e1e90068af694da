"""`prime`: the briefing on a scope, or on some files."""
