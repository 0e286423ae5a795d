"""The admin site's own pages: what is happening, what happened, and who had control."""
