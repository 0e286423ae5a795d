"""The tools that do something, or wait for it."""
