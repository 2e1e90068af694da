"""The disposable SQLite index: its tables, keeping it current, and reading it."""
