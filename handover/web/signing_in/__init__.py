"""The pages of stored credentials."""
