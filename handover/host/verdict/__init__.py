"""Whether a sign-in has worked: `witness.py` observes it, and `judging.py` decides."""
