"""Finding what a command's arguments name."""

from django.core.management import CommandError

from handover import selectors
from handover.actions.teams import teams
from handover.models import Agent, Team


def find_team(name: str) -> Team:
    if (team := teams.find_team(name)) is None:
        raise CommandError(f"There is no team called {name!r}.")
    return team


def find_agent(team_name: str, name: str) -> Agent:
    team = find_team(team_name)
    agents = {selectors.folded(agent.name): agent for agent in team.agents.filter(revoked_at=None)}
    if selectors.folded(name) not in agents:
        raise CommandError(
            f"{team} has no agent called {name!r}. It has: {', '.join(map(str, agents.values())) or 'none'}."
        )
    return agents[selectors.folded(name)]
