"""Snapshots: what a page shows, as lines with refs. `taking.py` begins with the whole mechanism."""
