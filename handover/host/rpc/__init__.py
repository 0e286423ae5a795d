"""A host in a process of its own: `server.py` is its side, and `client.py` a web process's."""
