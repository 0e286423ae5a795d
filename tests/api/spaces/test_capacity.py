"""A full host: who is refused, and how sealed browsers take turns. tests/unit/test_capacity.py has the arithmetic."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import transaction
from django.utils import timezone

from handover.models import Agent, Question
from handover.usecases.spaces.opening import opener_for
from tests.support.cast import Cast, Space, ok, refused
from tests.support.clients.viewer import Remote
from tests.support.sites.sign_ins import USER, SignInSite, sign_in_by_hand
from tests.support.waiting import becomes, eventually

MOST_BROWSERS = 1 + 2


@pytest.mark.no_browser
@pytest.mark.server_settings(HANDOVER_MAX_SPACES=5)
def test_an_agent_that_asks_for_every_space_at_once_leaves_one_for_another_team(server, cast, agent):
    with Cast(server) as other:
        with ThreadPoolExecutor(8) as pool:
            answers = list(pool.map(lambda number: agent.post("/spaces", name=f"s{number}"), range(8)))
        assert sorted(answer.status_code for answer in answers) == [201] * 4 + [503] * 4
        detail = refused(cast.add_agent("second").post("/spaces", name="main"), 503, "at_capacity")["detail"]
        assert "Your team has 4 of a host's 5 spaces" in detail and "Complete a space" in detail
        other.open_space()


@pytest.mark.no_browser
@pytest.mark.both_databases
def test_nothing_is_held_back_for_a_team_with_only_revoked_agents_or_the_demo(server, cast, agent):
    other = Cast(server).agent.row
    with transaction.atomic():
        Agent.objects.exclude(pk__in=[agent.row.pk, other.pk]).update(revoked_at=timezone.now())
        assert opener_for(agent.row, None, by_agent=True).other_teams == 1
        Agent.objects.filter(pk=other.pk).update(is_demo=True)
        assert opener_for(agent.row, None, by_agent=True).other_teams == 0
        transaction.set_rollback(True)


@pytest.mark.server_settings(HANDOVER_MAX_SPACES=1)
def test_a_person_can_sign_in_while_an_agent_has_every_space(server, cast, agent, site):
    Agent.objects.filter(pk=agent.row.pk).update(sealing_policy="always")
    cast.trust(site.origin)
    login = SignInSite(site)
    ok(cast.open_space(profile="shop").post("complete"))
    waiting = cast.open_space("waiting")
    waiting.hand_off(sealed=True)
    ok(agent.post("/profiles/shop/check", url=login.after, signed_in={"text": "Welcome"}, every=0))
    asked = Question.objects.get(task__agent=agent.row, login_check__isnull=False)
    refused(agent.post("/spaces", name="another", task=asked.task_id), 503, "at_capacity")

    question = ok(cast.owner.claim({"id": asked.id}))
    with Remote(cast.owner, agent.space(question["space"])) as hands:
        sign_in_by_hand(hands, login)
        assert len(server.browsers()) == MOST_BROWSERS
        ok(cast.owner.answer(question))
    assert ok(agent.get("/profiles/shop"))["signed_in_by"] == [cast.owner.name]
    assert waiting.get()["state"] == "open"


@pytest.mark.server_settings(HANDOVER_MAX_SPACES=1)
def test_two_spaces_take_turns_at_the_last_sealed_browser(server, cast, agent, site):
    cast.trust(site.origin)
    first = cast.open_space("first")
    cast.owner.submit("/spaces", do="open", agent=agent.row.pk, name="second", url=site.page("Mine"))
    ok(cast.owner.press(second := Space(agent, ok(agent.get("/spaces/second"))), "give"), 204)

    def at_sign_in_pages():
        logins = SignInSite(site), SignInSite(site)
        for space, login in zip((first, second), logins, strict=True):
            space.visit(login.after)
        return logins

    # The first one's browser gives way to a person. One who comes while that is in use is told so, and waits.
    logins = at_sign_in_pages()
    questions = first.hand_off(sealed=True), second.hand_off(sealed=True)
    ok(cast.owner.claim(questions[1]))
    ok(cast.owner.claim(questions[0]))
    with Remote(cast.owner, first) as waiting, Remote(cast.owner, second) as hands:
        waiting.type(USER, logins[0].password)
        eventually(lambda: waiting.read() and any(each.get("waits_for_room") for each in waiting.messages))
        waiting.press("Enter")
        sign_in_by_hand(hands, logins[1])
        assert len(server.browsers()) == MOST_BROWSERS and logins[0].passwords == []
        ok(cast.owner.answer(questions[1]))
        waiting.until("page", lambda page: page["seal"] and not page["changing_browser"] and not page["loading"])
        sign_in_by_hand(waiting, logins[0])
        ok(cast.owner.answer(questions[0]))
    assert "Welcome" in first.text() and "Welcome" in second.text()

    # Stored credentials take turns with nobody looking.
    for name, login in zip(("first", "second"), at_sign_in_pages(), strict=True):
        cast.add_credential(login.origin, name=name, password=login.password)
    with ThreadPoolExecutor() as pool:
        signed = pool.map(lambda space, name: space.sign_in(credential=name), (first, second), ("first", "second"))
        assert [question["status"] for question in signed] == ["done", "done"]
    assert "Welcome" in first.text() and "Welcome" in second.text()

    # A space that has waited for the same credential is given its login, and needs no sealed browser for that.
    cast.add_credential((login := SignInSite(site)).origin, name="both", password=login.password)
    login.delay = 2
    for space in (first, second):
        space.visit(login.after)
    with ThreadPoolExecutor() as pool:
        signed = pool.map(lambda space: space.sign_in(credential="both"), (first, second))
        assert [question["status"] for question in signed] == ["done", "done"]
    assert "Welcome" in first.text() and "Welcome" in second.text() and login.passwords == [login.password]
    becomes(lambda: len(server.browsers()), MOST_BROWSERS)
