"""The tables of the server's own running."""
