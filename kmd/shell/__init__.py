"""Read a shell line: the commands that it runs, where, and the files that they read and write."""
