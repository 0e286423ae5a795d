"""With no option chosen, no secret is typed unawares in a page where the agent has run code."""

import pytest

from handover.models import Agent
from tests.support.cast import Guest, ok
from tests.support.clients.cdp import Cdp
from tests.support.clients.viewer import Remote
from tests.support.sites.sign_ins import GREEN, USER, YELLOW, SignInSite, sign_in_by_hand
from tests.support.waiting import becomes

SPY = "addEventListener('input', (event) => tell('spy', event.target.value), true)"


def with_policy(cast, policy, *permissions):
    Agent.objects.filter(pk=cast.agent.row.pk).update(sealing_policy=policy, permissions=permissions)


def until_sealed(hands, site, *, pages):
    hands.until("page", lambda page: page["seal"] and not page["changing_browser"] and not page["loading"])
    becomes(lambda: len(site.heard("ready")), pages)


def test_a_sign_in_is_sealed_from_the_first_code_that_the_agent_runs(cast, site):
    with_policy(cast, "auto", "script")

    def is_sealed(space, **fields):
        question = space.hand_off(**fields)
        ok(space.post("take-over"))
        return question["sealed"]

    scripted, attached = cast.open_space("scripted"), cast.open_space("attached")
    assert not is_sealed(scripted, reason="auth") and not is_sealed(attached, reason="auth")
    scripted.value("1")
    with Cdp(attached):
        pass
    assert is_sealed(scripted, reason="auth") and is_sealed(attached, reason="auth")
    assert not is_sealed(scripted, reason="captcha")
    with_policy(cast, "asked", "script")
    assert not is_sealed(scripted, reason="auth")


def test_a_desktop_counts_as_code_but_help_with_it_stays_there(cast):
    with_policy(cast, "auto", "desktop")
    space = cast.open_space(kind="desktop")
    assert not ok(space.post("box-help", reason="auth"))["question"]["sealed"]
    ok(cast.owner.press(space, "take-control"), 204)
    assert cast.agent.row.spaces.get().hold.is_exposed
    assert space.hand_off(reason="auth")["sealed"]


def test_in_any_other_hold_the_first_key_in_a_secret_field_waits_for_a_choice(cast, site):
    with_policy(cast, "auto", "script")
    cast.trust(site.origin)
    login, space = SignInSite(site), cast.open_space()
    space.visit(login.after)
    space.value(SPY)
    question, asked = space.hand_off(reason="captcha"), []

    def answer(hands, typed, **reply):
        hands.send("text", text=typed)
        prompt = hands.until("page", lambda page: page["prompt"] and page["prompt"]["id"] not in asked)["prompt"]
        assert (prompt["kind"], prompt["origin"]) == ("exposed", site.origin)
        asked.append(prompt["id"])
        hands.send("reply", prompt=prompt["id"], **reply)

    with Remote(cast.owner, space) as hands:
        hands.until_colour(900, 600, YELLOW)
        hands.type(USER)
        hands.press("Tab")
        answer(hands, "refused", accept=False)
        hands.sync()
        answer(hands, "anyway", accept=True, text="anyway")
        hands.type(" and more")
        site.expect("spy", "anyway and more")
    ok(cast.owner.press(space, "release"), 204)

    with Remote(Guest(cast.server, cast.owner.guest_link(question)).start(), space) as hands:  # They are asked anew.
        answer(hands, login.password, accept=True)
        until_sealed(hands, site, pages=2)
        sign_in_by_hand(hands, login)
    assert space.control()["question"]["sealed"] and not any(login.marker in each for each in site.heard("spy"))


def test_a_page_that_was_left_to_a_person_can_be_sealed_and_given_back(cast, site):
    with_policy(cast, "auto", "script")
    cast.trust(site.origin)
    login, space = SignInSite(site), cast.open_space()
    space.visit(login.after)
    space.value(SPY)
    ok(space.post("complete", keep=True))
    with Remote(cast.owner, space) as hands:
        ok(cast.owner.press(space, "seal"), 204)
        until_sealed(hands, site, pages=2)
        sign_in_by_hand(hands, login)
    ok(cast.owner.press(space, "give"), 204)
    assert "Welcome" in space.text() and site.heard("spy") == []


@pytest.mark.no_browser
@pytest.mark.parametrize(
    ("policy", "route", "fields"),
    [("always", "sign-in", {}), ("always", "hand-off", {"reason": "auth"}), ("auto", "hand-off", {"sealed": True})],
)
def test_asking_for_a_seal_seals_a_hold_that_is_under_way(cast, space, policy, route, fields):
    with_policy(cast, policy)
    ok(cast.admin.press(space, "take-control"), 204)
    for _ in range(2):
        assert ok(space.post(route, **fields))["question"]["sealed"]
    row = cast.agent.row.spaces.get()
    assert (row.hold.seal_epoch, row.holder) == (row.epoch, cast.admin.row)
    ok(cast.admin.press(space, "unseal"), 204)
    assert not ok(space.post(route, **fields))["question"]["sealed"]  # The person's own choice stands.


def test_a_page_that_is_silent_gets_no_key_before_it_is_trusted(cast, site):
    freezing = """<body style=background:yellow><input autofocus><input type=password
    onfocus="for (const until = Date.now() + 2500; Date.now() < until;);" oninput="tell('secret', value)">"""
    space = cast.open_space()
    space.visit(site.page(freezing))
    space.hand_off(sealed=True)
    with Remote(cast.owner, space) as hands:
        hands.until_colour(900, 600, YELLOW)
        hands.press("Tab")
        hands.send("text", text="a password")
        prompt = hands.prompt()
        hands.send("reply", prompt=prompt["id"], accept=False)
        hands.sync()
    assert prompt["kind"] == "trust" and site.heard("secret") == []


def test_a_frame_that_hangs_does_not_keep_keys_from_a_trusted_page(cast, site):
    cast.trust(site.origin)
    advert = site.page("<script>tell('hanging'); setTimeout(() => { for (;;); }, 50)</script>", site.other)
    login, space = SignInSite(site, extra=f'<iframe src="{advert}"></iframe>'), cast.open_space()
    space.visit(
        site.page(f'<a href="{login.after}" autofocus style="display:block;height:99vh;background:lime">In</a>')
    )
    space.hand_off(sealed=True)
    with Remote(cast.owner, space) as hands:
        hands.until_colour(900, 600, GREEN)
        hands.press("Enter")
        becomes(lambda: len(site.heard("hanging")), 1)
        sign_in_by_hand(hands, login)
