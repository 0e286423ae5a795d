"""A person's keys and pointer, turned into events for the browser or the display."""
