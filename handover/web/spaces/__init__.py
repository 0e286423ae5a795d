"""The live view, and replays."""
