"""What a desktop space adds to a browser: input for any window, a workspace, and commands."""
