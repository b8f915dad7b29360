"""What the saved data itself shows: its fields, its version, and whether it fits the game's schema."""
