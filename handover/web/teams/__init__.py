"""Accounts, guests, and a team's settings."""
