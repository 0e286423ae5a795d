"""Sign-ins that wait, and what ends the wait: a mended credential, another web process, or a person."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.utils import timezone

from handover.actions.questions.questions import Ask
from handover.actions.signing_in import credential_use, credentials, resuming, verdicts
from handover.actions.spaces import spaces
from handover.models import Credential, CredentialAttempt, Question, Space
from handover.protocol import limits
from tests.api.signing_in.test_sign_in import at, stored, trail
from tests.support.cast import ok, refused
from tests.support.clients.viewer import Remote
from tests.support.servers.fake_host import ENDLESS, RIGHT, WRONG
from tests.support.servers.server import handover
from tests.support.sites.push import Device
from tests.support.sites.sign_ins import GREEN, YELLOW, SignInSite
from tests.support.waiting import becomes, eventually

pytestmark = pytest.mark.no_browser
PORTAL = "https://portal.example"


def mend(cast, credential, password):
    """In this process, which is not the server's."""
    details = credentials.Details(credential.name, credential.origins, "ada", [cast.agent.row], password)
    credentials.change_credential(user=cast.owner.row, credential=credential, details=details)


def statuses(cast):
    return {each["name"]: each["status"] for each in ok(cast.agent.get("/credentials"))["results"]}


def ending(cast, question):
    ended = cast.agent.question(question, wait=40)
    return ended["status"], ended["obstacle"]


def begin(space, **fields):
    """A sign-in whose password is on its way to the site."""
    question = ok(space.post("sign-in", **fields))["question"]
    eventually(Credential.objects.filter(unconfirmed_by=question["id"]).exists)
    return question


@pytest.mark.both_databases
def test_mending_finishes_the_sign_ins_that_wait_and_tells_those_who_were_asked(cast, site, mailbox):
    phone, address = Device(site, cast.owner), cast.owner.with_email().email
    credential = cast.add_credential(PORTAL, password=WRONG)
    first, held = cast.open_space("first").sign_in(credential="portal"), cast.open_space("held")
    mailbox.next_to(address)
    eventually(phone.notices)
    in_hand = held.sign_in(credential="portal")
    ok(cast.owner.claim(in_hand))
    mend(cast, credential, RIGHT)
    assert ending(cast, first) == ("done", "")
    eventually(lambda: [each for each in mailbox.to(address) if "no longer needs" in each["Subject"]])
    eventually(lambda: [each for each in phone.notices() if each["tag"] == first["id"] and each.get("withdrawn")])
    assert held.get()["holder"] == cast.owner.name and "refused before" in cast.agent.question(in_hand)["obstacle"]
    ok(cast.owner.press(held, "release"), 204)
    assert ending(cast, in_hand) == ("done", "") and statuses(cast) == {"portal": "ready"}


def test_a_mending_that_is_wrong_too_is_tried_once_for_all_that_wait(cast):
    credential = cast.add_credential(PORTAL, password=WRONG)
    asked = [cast.open_space(name).sign_in(credential="portal") for name in "abc"]
    mend(cast, credential, WRONG)
    attempts = CredentialAttempt.objects.filter(credential=credential)
    becomes(attempts.filter(is_mended=False, unattended_until=None).count, 3)
    assert trail(cast, "credential.used").count() == 2 and statuses(cast) == {"portal": "refused"}
    assert all(cast.agent.question(each)["obstacle"] for each in asked)


def test_a_new_credential_finishes_only_the_sign_ins_of_its_own_site_and_agents(cast):
    def ask_at(origin, agent):
        """The fake host has no page whose origin it could tell."""
        ask = credential_use.with_credential(Ask("sign_in", reason="auth", sealed=True), agent.row, "", origin)
        space = Space.objects.get(pk=cast.open_space(origin[8:], agent).id)
        return spaces.hand_off(space=space, ask=ask)[0]

    others = [ask_at("https://elsewhere.example", cast.agent), ask_at(PORTAL, cast.add_agent("other"))]
    question = ask_at(PORTAL, cast.agent)
    assert question.obstacle == "No stored credential is for this site."
    cast.add_credential(PORTAL, password=RIGHT)
    assert ending(cast, {"id": question.id}) == ("done", "")
    assert Question.objects.filter(pk__in=[each.pk for each in others], obstacle=question.obstacle).count() == 2


def test_an_unanswered_question_keeps_no_other_sign_in_waiting(cast):
    cast.add_credential(PORTAL, password="meets a CAPTCHA")
    for name in "ab":
        assert "CAPTCHA" in cast.open_space(name).sign_in(credential="portal")["obstacle"]
    assert trail(cast, "credential.used").count() == 2


def test_a_sign_in_that_waits_for_its_turn_says_so(cast):
    cast.add_credential(PORTAL, password=ENDLESS)
    first, second = cast.open_space("first"), cast.open_space("second")
    typing, waiting = begin(first, credential="portal"), ok(second.post("sign-in", credential="portal"))["question"]
    assert (
        waiting["obstacle"] == ""
        and "Waiting for a turn" in cast.owner.page(f"/conversations/{second.conversation}").text
    )
    assert (
        "Waiting for you" not in cast.owner.page("/").text
        and "Waiting for a person" not in cast.owner.page("/spaces").text
    )
    refused(second.post("tools/snapshot"), 423, "user_in_control")
    assert "stepped in" in ok(cast.owner.claim(typing))["obstacle"]
    assert "whether" in eventually(lambda: cast.agent.question(waiting)["obstacle"])


@pytest.mark.both_databases
def test_one_of_many_processes_takes_up_an_abandoned_attempt(cast, servers):
    cast.add_credential(PORTAL, password=ENDLESS)
    question = Question.objects.get(pk=begin(cast.open_space(), credential="portal")["id"])
    cast.server.kill_web_process()
    CredentialAttempt.objects.filter(pk=question.pk).update(unattended_until=timezone.now())

    def take(_):
        try:
            return resuming.take_up(question=question)
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(take, range(6))).count(question) == 1
    servers.restart()


def test_a_password_whose_host_died_is_not_sent_again_until_a_person_says_that_it_worked(cast, server):
    credential = cast.add_credential(PORTAL, password=ENDLESS)
    question = begin(cast.open_space(), credential="portal")
    server.host.kill()
    assert ending(cast, question)[0] == "interrupted" and statuses(cast) == {"portal": "unconfirmed"}
    later = cast.open_space("later").sign_in(credential="portal")
    assert later["obstacle"] and trail(cast, "credential.used").count() == 1
    verdicts.confirm_credential(user=cast.owner.row, credential=credential)
    becomes(trail(cast, "credential.used").count, 2)
    assert cast.agent.question(later)["obstacle"] == ""


class SlowSite(SignInSite):
    """It judges a password only once the test lets it."""

    def __init__(self, site):
        super().__init__(site)
        self.has_password, self.may_answer = threading.Event(), threading.Event()

    def _check(self, request, form):
        if form:
            self.has_password.set()
            self.may_answer.wait(60)
        super()._check(request, form)


@pytest.mark.needs_browser
def test_the_next_web_process_hears_what_the_site_said_and_sends_no_password_again(cast, server, servers, site):
    good, bad = SlowSite(site), SlowSite(site)
    stored(cast, good, name="good")
    stored(cast, bad, name="bad", password="last year’s")
    opened = {name: at(cast, login, name) for name, login in (("good", good), ("bad", bad))}
    accepted, refusal = (begin(space, credential=name) for name, space in opened.items())
    assert good.has_password.wait(30) and bad.has_password.wait(30)
    server.kill_web_process()
    good.may_answer.set()
    bad.may_answer.set()
    servers.restart()
    assert ending(cast, accepted) == ("done", "") and "Welcome" in opened["good"].text()
    assert "did not accept" in eventually(lambda: cast.agent.question(refusal)["obstacle"], seconds=40)
    assert statuses(cast) == {"good": "ready", "bad": "refused"} and trail(cast, "credential.used").count() == 2
    assert (good.passwords, bad.passwords) == ([good.password], ["last year’s"])

    options = ("--team", cast.team.name, "--origin", bad.origin, "--agent", "agent", "--username", "ada")
    assert handover("addcredential", "bad", *options, "--replace", stdin=bad.password).returncode == 0
    assert ending(cast, refusal) == ("done", "") and bad.passwords == ["last year’s", bad.password]


@pytest.mark.needs_browser
def test_a_person_who_answers_one_captcha_finishes_the_other_sign_ins_that_met_it(cast, site):
    stored(cast, login := SignInSite(site, "captcha"))
    first, second = at(cast, login, "first"), at(cast, login, "second")
    answered, other = first.sign_in(), second.sign_in()
    assert "CAPTCHA" in answered["obstacle"] and "CAPTCHA" in other["obstacle"]
    with Remote(cast.owner, first) as hands:
        hands.until_colour(900, 600, YELLOW)
        hands.press("Tab")
        hands.type("word")
        hands.press("Enter")
        hands.until_colour(900, 600, GREEN)
    ok(cast.owner.answer(answered))
    assert ending(cast, other) == ("done", "") and "Welcome" in second.text() and len(login.passwords) == 1


@pytest.mark.needs_browser
def test_a_dead_login_always_offers_a_sign_in_and_its_mended_credential_is_tried(cast, site):
    credential = stored(cast, login := SignInSite(site), password="last year’s")
    profile = cast.agent.row.profiles.create(team=cast.team, name="bills")
    asking = Question.objects.filter(login_check__profile=profile, ended_at=None).exclude(obstacle="")
    try:
        ok(cast.agent.post("/profiles/bills/check", url=login.after, signed_in={"text": "Welcome"}))
        first = eventually(asking.first, seconds=40)
        ok(cast.admin.answer({"id": first.id, "task": first.task_id}))
        second = eventually(asking.exclude(pk=first.pk).first, seconds=40)
        assert "refused before" in second.obstacle and "refused before" in cast.admin.page("/").text

        ok(cast.admin.submit(f"/tasks/{second.task_id}/stop"), 204)
        assert not asking.exists() and 'value="sign-in"' in cast.owner.page("/logins").text
        pressed = {"change": "sign-in", "check": profile.checks.get().id}
        assert cast.viewer.submit(f"/logins/{profile.id}", **pressed).status_code == 403
        for _ in range(2):
            assert cast.owner.submit(f"/logins/{profile.id}", **pressed).status_code == 302
        third = asking.get()
        mend(cast, credential, login.password)
        assert ending(cast, {"id": third.id}) == ("done", "")
        becomes(lambda: ok(cast.agent.get("/profiles/bills"))["status"], "alive", seconds=40)
        assert login.passwords == ["last year’s", login.password]
    finally:
        profile.checks.all().delete()


def test_an_attempt_that_keeps_being_abandoned_goes_to_people(cast):
    cast.add_credential(PORTAL, password=ENDLESS)
    question = Question.objects.get(pk=begin(cast.open_space(), credential="portal")["id"])
    lapsed = {"take_ups": limits.SIGN_IN_TAKE_UPS, "unattended_until": timezone.now()}
    eventually(
        lambda: (
            CredentialAttempt.objects.filter(pk=question.pk).update(**lapsed)
            and not resuming.take_up(question=question)
            and Question.objects.get(pk=question.pk).obstacle
        )
    )
    assert "interrupted again and again" in cast.owner.page("/").text
