"""The side of a space that a person sees and drives."""
