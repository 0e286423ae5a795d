"""Teams: their people, guests, agents and rules, and who gets a question."""
