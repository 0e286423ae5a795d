"""Runs spaces: their browsers, pictures, input and network. Knows nothing of Django or the database."""
