"""What differs between coding agents: their events, their replies and their settings files."""
