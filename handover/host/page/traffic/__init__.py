"""What pages request, and what they log."""
