"""Find pages: queries, ranking, excerpts, recall, and semantic search."""
