"""An agent's tasks and messages."""
