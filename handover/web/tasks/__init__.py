"""The inbox, the board and the conversation."""
