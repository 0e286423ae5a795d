"""What the host knows of the pages in a browser, through its own CDP connection."""
