"""Emails, webhooks and pushes: who gets them, and how their sending went."""
