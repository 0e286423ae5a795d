"""The host's end of the live view: who is watching a space, what they may see, and the holder's input."""
