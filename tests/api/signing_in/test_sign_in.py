"""Signing in with a stored credential, in real browsers. test_credentials.py is about keeping them."""

from concurrent.futures import ThreadPoolExecutor

import pyotp
import pytest

from handover.models import AuditEntry
from tests.support.cast import ok
from tests.support.clients.viewer import Remote
from tests.support.sites.identity import Identity, relying_party
from tests.support.sites.sign_ins import CYAN, GREEN, KEY, USER, YELLOW, SignInSite, sign_in_by_hand
from tests.support.waiting import becomes, eventually


def stored(cast, login, *origins, **details):
    return cast.add_credential(login.origin, *origins, **{"password": login.password, "authenticator": KEY} | details)


def at(cast, login, name="main", **fields):
    space = cast.open_space(name, **fields)
    space.visit(f"{login.url}/home")
    return space


def trail(cast, action):
    return AuditEntry.objects.filter(team=cast.team, action=action)


def why(question):
    assert (question["kind"], question["status"], question["sealed"]) == ("sign_in", "pending", True), question
    return question["obstacle"]


def test_nobody_is_told_and_the_login_is_saved_without_the_password(runtime, cast, site):
    cast.admin.submit("/notifications", do="webhook", url=(hook := site.serve("")), format="standard")
    stored(cast, login := SignInSite(site, code="one box").be_careless())
    question = (space := at(cast, login, profile="bills")).sign_in()
    assert (question["kind"], question["status"]) == ("sign_in", "done"), why(question)
    assert "Welcome" in space.text() and space.tool("snapshot")["url"] == f"{login.url}/home?tab=bills"
    assert (login.passwords, len(login.codes)) == ([login.password], 1)
    assert [entry.detail["credential"] for entry in trail(cast, "credential.used")] == ["portal"]
    ok(space.post("complete"))
    assert "Welcome" in at(cast, login, profile="bills").text()
    assert not [each for each in site.requests_to(hook) if b"question.asked" in each.body]
    assert cast.server.stores(login.marker, skipping=()) == cast.server.stores(KEY) == []


@pytest.mark.parametrize(
    ("form", "code"),
    [
        ("name first", "six boxes"),
        ("frame", None),
        ("open shadow root", None),
        ("closed shadow root", None),
        ("beside other forms", None),
        ("after a pause", None),
    ],
)
def test_the_shapes_of_forms(used_space, site, form, code):
    login = SignInSite(site, form, code=code, frame_origin=site.other)
    credential = stored(used_space.cast, login, site.other, name=form)
    used_space.visit(login.after)
    question = used_space.sign_in(credential=form.upper())
    credential.agents.clear()
    assert question["status"] == "done", why(question)
    assert "Welcome" in used_space.text() and login.passwords == [login.password]


def test_a_blank_space_goes_to_the_site_and_on_to_its_identity_provider(cast, site):
    provider = SignInSite(site, "name first", origin=site.other)
    provider.after = site.page("<a href=/logout>Sign out</a>", Set_Cookie="app_session=0123456789abcdef0123")
    site.routes["/"] = lambda request: request.respond(f"<a href={provider.url}/login>Sign in with Example ID</a>")
    cast.add_credential(site.origin, site.other, password=provider.password)
    space = cast.open_space()
    try:
        assert space.sign_in(credential="portal")["status"] == "done"
    finally:
        del site.routes["/"]
    assert space.tool("snapshot")["url"] == provider.after


def test_both_ways_through_an_openid_connect_provider(cast, site):
    identity = Identity(site)
    login = identity.login = SignInSite(site, code="one box")
    by_hand, unattended, url = cast.open_space(), cast.open_space("unattended"), relying_party(site, identity)
    cast.trust(site.origin)
    by_hand.visit(url)
    question = by_hand.sign_in()
    with Remote(cast.owner, by_hand) as hands:
        hands.until_colour(900, 600, (255, 0, 0))
        hands.press("Enter")
        sign_in_by_hand(hands, login)
    ok(cast.owner.answer(question))
    login.codes.clear()
    stored(cast, login, site.other)
    unattended.visit(url)
    assert unattended.sign_in()["status"] == "done"
    assert by_hand.text() == unattended.text() == "Welcome to the application"


@pytest.mark.parametrize("foreign", ["page", "frame", "page around the frame"])
def test_nothing_is_typed_at_an_origin_that_the_credential_is_not_for(cast, site, foreign):
    top, inner = (site.origin, site.other) if foreign == "frame" else (site.other, site.origin)
    login = SignInSite(site, "one page" if foreign == "page" else "frame", origin=top, frame_origin=inner)
    cast.add_credential(site.origin, password=login.password)
    assert f"The form is at {site.other}" in why(at(cast, login).sign_in(credential="portal"))
    assert login.passwords == site.heard("") == []


def test_a_person_goes_on_from_a_captcha_without_knowing_the_password(cast, site):
    stored(cast, login := SignInSite(site, "captcha"))
    question = (space := at(cast, login)).sign_in()
    assert "CAPTCHA" in why(question) and "CAPTCHA" in cast.owner.page(f"/conversations/{space.conversation}").text
    assert login.passwords == [] and "Waiting for you" in cast.owner.page("/").text
    with Remote(cast.owner, space) as hands:
        hands.until_colour(900, 600, YELLOW)
        hands.press("Tab")
        hands.type("word")
        hands.press("Enter")
        hands.until_colour(900, 600, GREEN)
    ok(cast.owner.press(space, "remember"), 204)
    ok(cast.owner.answer(question))
    assert "Welcome" in space.text() and cast.team.credentials.count() == 1
    assert "has it already" in trail(cast, "credential.not_remembered").get().detail["why"]


@pytest.mark.parametrize(("code", "key", "cause"), [("texted", KEY, "sent to somebody"), ("one box", "", "no authen")])
def test_a_person_gives_a_code_that_the_credential_cannot(cast, site, code, key, cause):
    stored(cast, login := SignInSite(site, code=code), authenticator=key)
    question = (space := at(cast, login)).sign_in()
    assert cause in why(question) and login.codes == []
    with Remote(cast.owner, space) as hands:
        hands.until_colour(900, 600, CYAN)
        hands.type(login.totp.now())
        hands.press("Enter")
        hands.until_colour(900, 600, GREEN)
    ok(cast.owner.answer(question))
    assert "Welcome" in space.text() and login.passwords == [login.password]


def test_a_refused_password_is_not_tried_again_until_a_person_has_mended_it(cast, site):
    stored(cast, login := SignInSite(site), password="last year’s")
    first, second = at(cast, login), at(cast, login, "second")
    assert "did not accept the password" in why(first.sign_in())
    question = second.sign_in()
    assert "refused before" in why(question) and login.passwords == ["last year’s"]
    assert [each["status"] for each in ok(cast.agent.get("/credentials"))["results"]] == ["refused"]
    ok(first.post("take-over"))

    with Remote(cast.owner, second) as hands:
        sign_in_by_hand(hands, login)
    ok(cast.owner.press(second, "remember"), 204)
    ok(cast.owner.answer(question))
    assert first.sign_in()["status"] == "done" and cast.team.credentials.get().has_authenticator


def test_a_site_that_is_down_does_not_stop_the_credential(cast, site):
    credential = cast.add_credential(site.origin, password="right all along")
    form = f"<form method=post action={site.serve('Back soon', status=503)}><input><input type=password><button>Go"
    (space := cast.open_space()).visit(site.page(form))
    assert "had an error" in why(space.sign_in())
    credential.refresh_from_db()
    assert credential.status == "ready"


@pytest.mark.both_databases
def test_spaces_that_ask_at_once_make_one_sign_in_and_no_code_is_typed_twice(cast, site):
    login = SignInSite(site, code="one box")
    login.totp = pyotp.TOTP(KEY, interval=5)
    stored(cast, login, authenticator=login.totp.provisioning_uri("ada"))
    *together, later = (at(cast, login, name) for name in "abc")
    with ThreadPoolExecutor() as pool:
        questions = list(pool.map(lambda space: ok(space.post("sign-in"))["question"], together))
    for space, question in zip(together, questions, strict=True):
        assert ok(cast.agent.get(f"/questions/{question['id']}", wait=40))["status"] == "done"
        assert "Welcome" in space.text()
    assert len(login.passwords) == 1 and trail(cast, "credential.used").count() == 2
    assert later.sign_in()["status"] == "done" and len(set(login.codes)) == len(login.codes) == 2


def test_remember_this_stores_what_was_typed_and_only_if_it_was_asked_for(cast, site):
    login = SignInSite(site)
    cast.trust(site.origin)
    for number, verbs in enumerate([["remember", "do-not-remember"], ["remember", "remember"]]):
        assert not cast.team.credentials.exists()
        question = (space := at(cast, login, f"space {number}")).sign_in()
        assert why(question) == "No stored credential is for this site."
        with Remote(cast.owner, space) as hands:
            sign_in_by_hand(hands, login)
        for verb in verbs:
            ok(cast.owner.press(space, verb), 204)
        ok(cast.owner.answer(question))
        ok(space.post("complete"))
    listed = {"name": "localhost", "origins": [site.origin], "username": USER, "status": "ready"}
    assert ok(cast.agent.get("/credentials"))["results"] == [listed]
    assert at(cast, login).sign_in()["status"] == "done" and cast.server.stores(login.marker) == []


def test_removing_a_credential_ends_the_browser_that_it_was_left_in(cast, site):
    credential = stored(cast, login := SignInSite(site, "captcha"))
    space, sealed = at(cast, login), cast.server.next_browser()
    assert "CAPTCHA" in why(space.sign_in())
    assert cast.owner.submit(f"/credentials/{credential.id}", do="remove").status_code == 302
    eventually(lambda: not sealed.is_running())
    assert space.control()["question"]["sealed"] and login.passwords == []


def test_a_saved_logins_failed_check_signs_in_by_itself(cast, site):
    stored(cast, login := SignInSite(site))
    space = at(cast, login, profile="bills")
    assert space.sign_in()["status"] == "done"
    ok(space.post("complete"))
    login.sessions.clear()
    try:
        ok(cast.agent.post("/profiles/bills/check", url=login.after, signed_in={"text": "Welcome"}))
        becomes(lambda: len(login.sessions), 1)
        becomes(lambda: ok(cast.agent.get("/profiles/bills"))["status"], "alive")
        eventually(lambda: not cast.agent.row.spaces.filter(state="open"))
        assert not trail(cast, "credential.needs_person") and "Welcome" in at(cast, login, profile="bills").text()
    finally:
        cast.team.profiles.get().checks.all().delete()
