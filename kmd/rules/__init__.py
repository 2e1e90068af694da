"""Pages in, findings out. Each rule carries its own manual, and none reads a file."""
