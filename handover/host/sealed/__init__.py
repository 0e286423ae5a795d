"""The sealed sign-in: a second browser that the agent has never touched, and moving its login to the agent's."""
