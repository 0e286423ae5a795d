"""Sends the emails and webhooks that actions have written down."""
