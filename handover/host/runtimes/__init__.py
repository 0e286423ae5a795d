"""The two ways to run a browser: in a box with a display, or headless."""
