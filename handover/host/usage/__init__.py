"""How much memory and disk each browser takes, and what is stopped when that is too much."""
