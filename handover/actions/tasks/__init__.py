"""Tasks, and what is said in them."""
