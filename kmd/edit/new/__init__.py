"""`kmd new`: create a page from its template."""
