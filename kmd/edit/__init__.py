"""Everything that writes a user's file: atomically, and changing the fewest bytes."""
