"""Light to cone absorptions."""
