"""A check keeps a login alive, and asks a person before an agent is stuck."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.utils import timezone

from handover.actions.logins import login_checks
from handover.models import Question
from tests.api.logins.test_login_saving import signed_in
from tests.support.cast import Space, ok, refused
from tests.support.sessions import SIGN, HardLimit, SessionSite
from tests.support.waiting import becomes, eventually

HOUR = 3600


def check(cast, shop, **more):
    return ok(cast.agent.post("/profiles/shop/check", url=shop.url, signed_in=SIGN, **more))


def asked(cast):
    return Question.objects.filter(conversation__team=cast.team, kind="sign_in")


def answer_by_signing_in(cast, shop):
    shop.site.forget()
    question = ok(cast.owner.claim({"id": asked(cast).get(ended_at=None).id}))
    shop.site.loaded(shop.url)
    shop.click_sign_in(cast.owner, Space(cast.agent, ok(cast.agent.get(f"/spaces/{question['space']}"))))
    return question


@pytest.fixture
def unscheduled(cast):
    yield
    cast.team.profiles.get().checks.all().delete()


@pytest.mark.both_databases
def test_a_dead_login_becomes_one_question_and_signing_in_mends_it(cast, agent, site, clock, unscheduled):
    cast.admin.submit("/notifications", do="webhook", url=(hook := site.serve("")), format="standard")
    signed_in(cast, shop := SessionSite(site))
    shop.is_down = True
    shown = check(cast, shop, every=HOUR)
    assert shown["status"] == "saved" and "answered 503" in shown["checks"][0]["failure"] and not asked(cast)

    shop.is_down, shop.sessions = False, {}
    clock.advance(HOUR)
    becomes(lambda: ok(agent.get("/profiles/shop"))["status"], "needs_sign_in")
    assert check(cast, shop)["checks"][0]["every"] == HOUR
    [event] = [
        each for each in (json.loads(r.body) for r in site.requests_to(hook)) if each["type"] == "profile.needs_sign_in"
    ]
    assert (event["data"]["profile"]["name"], event["data"]["question"]["id"]) == ("shop", asked(cast).get().id)
    assert "Waiting for you" in cast.owner.page("/").text and not agent.row.spaces.filter(state="open")

    # Somebody who takes it and leaves again leaves no browser behind.
    ok(cast.owner.submit(f"/spaces/{ok(cast.owner.claim(event['data']['question']))['space']}/release"), 204)
    assert not agent.row.spaces.filter(state="open") and asked(cast).get().pending
    question = answer_by_signing_in(cast, shop)
    assert ok(agent.get(f"/questions/{question['id']}", wait=20))["status"] == "done"  # by the check's own sign
    becomes(lambda: ok(agent.get("/profiles/shop"))["status"], "alive")
    assert agent.status_of({"id": question["task"]}) == "done" and asked(cast).count() == 1


def test_a_person_is_asked_before_a_fixed_expiry(cast, site, clock, unscheduled):
    signed_in(cast, shop := HardLimit(site, now=clock.time))
    assert check(cast, shop, every=30 * 24 * HOUR)["status"] == "alive" and not asked(cast)
    clock.advance(6.6 * 24 * HOUR)
    assert "is about to expire" in eventually(asked(cast).first).instruction
    ok(cast.owner.answer(answer_by_signing_in(cast, shop)))
    # A sign-in is followed by a check, whose browser would run out of time if the clock jumped while it starts.
    becomes(lambda: ok(cast.agent.get("/profiles/shop"))["status"], "alive")
    clock.advance(24 * HOUR)
    assert shop.admits(cast.open_space(profile="shop")) and asked(cast).count() == 1


@pytest.mark.server_settings(HANDOVER_MAX_SPACES=1)
def test_a_check_takes_no_spaces_place(cast, agent, site):
    agent.row.profiles.create(team=cast.team, name="shop")
    url = site.slow(2, "Your invoices")
    with ThreadPoolExecutor() as pool:
        checking = pool.submit(agent.post, "/profiles/shop/check", url=url, signed_in=SIGN)
        eventually(lambda: site.requests_to(url))
        cast.open_space()
        assert ok(checking.result())["checks"][0]["result"] == "alive"


@pytest.mark.no_browser
@pytest.mark.both_databases
def test_one_of_many_processes_takes_a_due_check_and_bad_ones_are_refused(cast, agent):
    profile, later = (
        agent.row.profiles.create(team=cast.team, name="shop"),
        timezone.now() + login_checks.ASK_AGAIN * 999,
    )
    due = profile.checks.create(agent=profile.agent, origin="https://shop.example", sign=SIGN, due_at=later)

    def take(_):
        try:
            return login_checks.take_due(now=later)
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(take, range(6))).count(due) == 1
    due.delete()
    for body in ({"signed_in": {}}, {"signed_in": {"title": "x"}}, {"signed_in": SIGN, "every": -1}):
        refused(agent.post("/profiles/shop/check", url="https://shop.example", **body), 400, "invalid")
    refused(cast.add_agent("other").get("/profiles/shop"), 404, "not_found")
