"""The text of `changes`: which lines it has, and how they are written."""
