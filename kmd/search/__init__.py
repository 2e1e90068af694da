"""Find pages: queries, ranking, excerpts, recall, and search by meaning."""
