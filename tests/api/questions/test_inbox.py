"""What the inbox and the other lists say is true."""

import re

import pytest

from handover.actions.teams import people
from tests.support.cast import Cast, ok
from tests.support.waiting import eventually

pytestmark = [pytest.mark.no_browser, pytest.mark.both_databases]


def groups(person):
    return re.findall(r'<ul id="[^"]*" class="rows" aria-label="([^"]*)"', person.page("/").text)


def test_a_question_that_was_passed_on_is_the_teams_and_an_escalated_one_is_marked(cast, space, clock):
    question = space.hand_off()
    assert (groups(cast.owner), groups(cast.teammate)) == (["Waiting for you"], ["Waiting for a teammate"])
    clock.advance(601)
    eventually(lambda: "Escalated" in cast.teammate.page("/").text)
    assert (groups(cast.owner), groups(cast.teammate)) == (["Waiting for you"], ["Waiting for the team"])
    ok(cast.owner.submit(f"/questions/{question['id']}/reassign", to=""), 204)
    assert groups(cast.owner) == ["Waiting for the team"] and "Escalated" not in cast.owner.page("/").text
    assert "asks the team" in cast.owner.page(f"/conversations/{space.conversation}").text


def test_a_person_on_two_teams_sees_each_agents_team(cast, space, mailbox):
    owner, other, named = cast.owner.with_email(), Cast(cast.server), f"agent ({cast.team})"
    assert cast.team.name not in owner.page("/").text
    people.join(None, owner.row, other.team, "operator")
    space.hand_off()
    assert mailbox.next_to(owner.email)["Subject"].startswith(f"{named} needs")
    for path, times in {"/": 3, "/spaces": 2, "/logins/import": 1}.items():
        page = owner.page(path).text
        assert page.count(named) == times and f"agent ({other.team})" in page, path
    assert owner.page(f"/conversations/{space.conversation}").text.count(f'team">{cast.team}<') == 2


def test_search_knows_every_alphabets_case_and_looks_at_tasks_and_spaces(cast, agent):
    parent = agent.task(title="Überweisung an Müller")
    agent.open_space("Счёт", task=agent.task(title="Quarterly ΟΔΟΣ 100%", parent=parent["id"])["id"])
    agent.task(title="Something else")
    for words in ("überweisung", "MÜLLER", "счёт", "quarterly", "οδο", "müller 100%", "Mu\u0308ller"):
        found = cast.owner.page(f"/?q={words.replace('%', '%25')}").text.partition('id="conversations"')[2]
        assert "Überweisung" in found and "Something else" not in found, words
    assert "No conversation" in cast.owner.page("/?q=ü_er").text
    assert "Überweisung" in cast.admin.page("/admin/handover/task/?q=MÜLLER").text.partition("result_list")[2]
