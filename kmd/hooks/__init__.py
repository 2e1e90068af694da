"""Event in, reply out, with an `on_` module for each event. Only `command_line` prints."""
