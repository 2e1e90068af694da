"""Event in, reply out. Only `command_line` prints or reads the environment."""
