"""Who may have a host's next browser. Nothing is ever taken from a team, so some places are held back instead."""

import math
from collections import Counter
from dataclasses import dataclass

from handover.protocol.errors import Problem

# Browsers beyond a host's number of spaces. A person may use one for a space, so one is always left for sealed ones.
EXTRA_BROWSERS = 2
MOST_HELD_BACK = 1 / 5  # of a host's spaces


@dataclass(frozen=True)
class Opener:
    """Whom a space is opened for."""

    team: int = 0
    other_teams: int = 0  # how many others have an agent
    is_person: bool = False


LONE_AGENT = Opener()


def held_back(capacity: int, opener: Opener, spaces: Counter[int]) -> int:
    """How many of a host's places this team must leave to the others. `spaces` counts the open ones by team.

    Its first space may take any place. Up to an equal share, it leaves one to each team that has none. Beyond that, it
    leaves what the others lack of their shares. So when teams compete, each place that is freed evens them out.
    """
    if not (own := spaces[opener.team]):
        return 0
    share = max(1, capacity // (opener.other_teams + 1))
    due = share if own >= share else 1
    others = [count for team, count in spaces.items() if team != opener.team]
    others += [0] * (opener.other_teams - len(others))
    return min(sum(max(0, due - count) for count in others), math.ceil(capacity * MOST_HELD_BACK))


def require_place(capacity: int, opener: Opener, spaces: Counter[int]) -> None:
    free, own = capacity - spaces.total(), spaces[opener.team]
    if opener.is_person and capacity and free >= 0:
        return
    if free <= 0:
        raise Problem("at_capacity", f"A host runs {capacity} spaces at once, and your team has {own} of them.")
    if free <= held_back(capacity, opener, spaces):
        raise Problem(
            "at_capacity", f"Your team has {own} of a host's {capacity} spaces, and the rest are kept for other teams."
        )
