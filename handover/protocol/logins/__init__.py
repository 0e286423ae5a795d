"""Saved logins as plain data: their entries, how changes are merged into them, and the files they are imported from."""
