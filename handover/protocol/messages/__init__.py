"""Reading the code or the link in a message that a site has sent. Nothing here does I/O or keeps a message."""
