"""Playwright, which carries out the agent's tools: its process, and its connection to each browser."""
