"""Which sites' logins the agent gets of those that people sign in to, and taking the others back from its browser."""
