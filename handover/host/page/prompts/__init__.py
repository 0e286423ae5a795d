"""What a page asks outside its own picture."""
