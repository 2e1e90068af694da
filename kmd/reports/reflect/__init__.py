"""`kmd reflect`: what in a vault needs upkeep."""
