"""Requests that fall under an approval rule: pausing them, showing them, and sending or failing them."""
