"""The agent's side of a space: the browser that it drives, and what it has running there."""
