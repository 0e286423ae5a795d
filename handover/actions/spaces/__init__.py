"""Who controls a space, and the records of what happens in it."""
