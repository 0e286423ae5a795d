"""Django plumbing: database threads, change events, metrics and encryption."""
