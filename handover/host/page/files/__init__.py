"""Files that leave and enter pages."""
