"""`kmd mv`: move or merge, and keep every link working."""
