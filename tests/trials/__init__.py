"""Load, crashes and bad input. `make test` runs each trial briefly, and `make soak` at its full count."""
