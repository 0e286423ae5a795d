"""What keeps a server in order: deadlines, retention and keys."""
