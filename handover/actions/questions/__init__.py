"""Questions, and the replies that answer them."""
