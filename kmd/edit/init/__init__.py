"""`kmd init`: make, adopt or upgrade a vault."""
