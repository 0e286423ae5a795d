"""Signs in with a stored credential, with nobody at the controls."""
