"""Signing an agent in: its request, and a stored credential's attempt."""
