"""Sends the emails, webhooks and pushes that actions have written down."""
