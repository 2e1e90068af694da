"""What agents and people ask of a vault. The command line and the server call the same functions."""
