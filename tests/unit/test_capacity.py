"""The rule by which teams share a host."""

import contextlib
import itertools
from collections import Counter

import pytest

from handover.protocol.capacity import Opener, require_place
from handover.protocol.errors import Problem


def open_all_it_can(spaces, team, *, teams, capacity=10):
    with contextlib.suppress(Problem):
        while True:
            require_place(capacity, Opener(team, teams - 1), spaces)
            spaces[team] += 1


@pytest.mark.parametrize(
    ("capacity", "teams", "expected"),
    [(10, 1, [10]), (10, 2, [8, 2]), (10, 3, [8, 1, 1]), (2, 2, [1, 1]), (1, 2, [1, 0]), (50, 6, [40, 6, 1, 1, 1, 1])],
)
def test_each_team_in_turn_takes_all_that_it_can(capacity, teams, expected):
    spaces = Counter()
    for team in range(teams):
        open_all_it_can(spaces, team, teams=teams, capacity=capacity)
    assert [spaces[team] for team in range(teams)] == expected


def test_teams_that_compete_end_up_level_even_if_one_always_asks_first():
    spaces = Counter({0: 8, 1: 2})
    for closing in itertools.islice(itertools.cycle((0, 1)), 10):
        spaces[closing] -= 1
        for team in (0, 1):
            open_all_it_can(spaces, team, teams=2)
    assert spaces == {0: 5, 1: 5}


def test_a_host_that_is_stopping_takes_nobody():
    with pytest.raises(Problem):
        require_place(0, Opener(is_person=True), Counter())
