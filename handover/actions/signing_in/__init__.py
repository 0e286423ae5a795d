"""Signing a space in to a site: stored credentials, and sealed sign-ins."""
