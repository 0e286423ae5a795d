"""The only way from a space to the network."""
