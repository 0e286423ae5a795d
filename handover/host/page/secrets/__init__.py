"""Keeps what people type from the agent. `secrets.py` has the rules."""
