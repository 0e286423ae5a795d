"""A result's `changes`: what a call did to the page. `watching.py` says how that is found."""
