"""The judging of a sign-in, with no browser. tests/hosts/test_verdicts.py shows that real pages are observed like this."""

from dataclasses import replace

import pytest

from handover.host.verdict import looks
from handover.host.verdict.judging import Evidence, judge
from handover.host.verdict.observed import NO_ANSWER, Complaint, Observed, Page
from handover.host.verdict.reading import Shown, is_on_the_way
from handover.protocol.sealing import Outcome

SITE = "https://portal.example"
FIELD = ("secret", "Password")
FORM = Page(f"{SITE}/login", asks_for=frozenset({"username", "password"}), form_origin=SITE, password_fields=(FIELD,))
SENT = (("username", SITE), ("password", SITE))
CODE_SENT = {"sent": (*SENT, ("code", SITE)), "is_code_stored": True}
LANDED = Page(f"{SITE}/home", is_loaded_anew=True)
HOME = replace(LANDED, offers_sign_out=True)
ANSWER = Page(FORM.address, answers_a_form=True)
FORM_AGAIN = replace(FORM, answers_a_form=True, lacks_password=True)
ALL_TRIED = {"turns_strangers_away": False, "second_load": FORM}


def asking(*roles, **fields):
    return replace(ANSWER, asks_for=frozenset(roles), form_origin=SITE, **fields)


def after(page, **fields):
    return judge(Observed(page, **{"form": FORM, "sent": SENT, "asking_address": FORM.address} | fields))


def cases(named):
    return pytest.mark.parametrize("verdict", named.values(), ids=named)


@cases(
    {
        "a way to sign out has appeared": after(HOME),
        "the sign shows": after(replace(LANDED, shows_sign=True)),
        "it looks as a person confirmed": after(replace(ANSWER, looks_as_confirmed=True)),
        "the address that asked has come again, and does not": after(replace(LANDED, address=FORM.address)),
        "the page is not shown to strangers": after(LANDED, turns_strangers_away=True),
        "the address that asked is loaded again, and does not": after(ANSWER, second_load=LANDED),
        "the form has stayed, but its address no longer asks": after(FORM, second_load=HOME),
        "the cookies were enough": after(HOME, sent=(), form=None),
        "some other request has failed": after(HOME, has_failed_request=True),
    }
)
def test_it_is_signed_in_on_evidence(verdict):
    assert verdict.outcome == Outcome.SIGNED_IN


@cases(
    {
        "the form is back": after(FORM_AGAIN),
        "the first step is back": after(asking("username")),
        "a page says so": after(replace(ANSWER, complaint=Complaint.WRONG, offers_sign_in=True)),
        "a page has status 401": after(replace(HOME, status=401)),
        "an application says so": after(replace(FORM, complaint=Complaint.WRONG)),
        "an application got 401, and says nothing": after(FORM, answer=401),
        "it says so beside a CAPTCHA": after(replace(FORM_AGAIN, complaint=Complaint.WRONG, obstacle="captcha")),
        "it says so with status 500": after(replace(ANSWER, complaint=Complaint.WRONG, status=500)),
        "some other request has failed": after(FORM_AGAIN, has_failed_request=True),
        "the authenticator's code is asked for again": after(asking("code"), **CODE_SENT),
        "the authenticator's code leads back to the start": after(FORM_AGAIN, **CODE_SENT),
    }
)
def test_it_is_refused_if_the_site_went_back_or_said_no(verdict):
    assert verdict.outcome == Outcome.REFUSED


@cases(
    {
        "a page with nothing to go by": after(LANDED, **ALL_TRIED),
        "an empty page": after(replace(LANDED, is_empty=True), **ALL_TRIED),
        "a form that has only stayed": after(FORM, answer=200, **ALL_TRIED),
        "a locked account": after(replace(FORM_AGAIN, complaint=Complaint.LOCKED)),
        "an error with a way to sign out": after(replace(HOME, complaint=Complaint.ERROR)),
        "an error that shows the sign": after(replace(HOME, complaint=Complaint.ERROR, shows_sign=True)),
        "a sign that the form showed too": after(
            replace(ANSWER, shows_sign=True), form=replace(FORM, shows_sign=True), **ALL_TRIED
        ),
        "403 with a way to sign out": after(replace(HOME, status=403)),
        "a way to sign out, and one back": after(replace(HOME, offers_sign_in=True), **ALL_TRIED),
        "a way to sign out in the form's answer": after(replace(ANSWER, offers_sign_out=True), **ALL_TRIED),
        "a way to sign out that the form had too": after(HOME, form=replace(FORM, offers_sign_out=True), **ALL_TRIED),
        "a way to sign out on the way": after(replace(HOME, is_on_the_way=True), **ALL_TRIED),
        "a way to sign out beside the form": after(replace(FORM_AGAIN, offers_sign_out=True), **ALL_TRIED),
        "a second load that fails": after(ANSWER, second_load=replace(LANDED, status=503)),
        "a second load that links to the form": after(ANSWER, second_load=replace(LANDED, offers_sign_in=True)),
        "a CAPTCHA": after(replace(FORM_AGAIN, obstacle="captcha")),
        "a field that was left empty": after(replace(FORM_AGAIN, complaint=Complaint.WRONG), left_a_field_empty=True),
        "a field much like the password's": after(
            asking("password", password_fields=(("secret", "PIN"),)), **ALL_TRIED
        ),
        "an expired password, and no form": after(replace(ANSWER, complaint=Complaint.EXPIRED)),
    }
)
def test_it_cannot_tell_if_neither_was_seen(verdict):
    assert (verdict.outcome, verdict.wants) == (Outcome.UNCONFIRMED, None)


@pytest.mark.parametrize(
    ("verdict", "cause"),
    [
        (after(replace(LANDED, status=503), sent=(), form=None), "had an error"),
        (after(LANDED, sent=(), form=None), "No sign-in form"),
        (after(replace(ANSWER, status=503)), "had an error"),
        (after(replace(FORM, complaint=Complaint.WRONG), answer=503), "had an error"),
        (after(FORM, answer=NO_ANSWER), "did not answer"),
        (after(replace(ANSWER, status=429, complaint=Complaint.LOCKED)), "too many"),
        (after(FORM, has_left_the_page=False), "did not send it"),
        (after(asking("username", complaint=Complaint.WRONG), sent=SENT[:1]), "after the user name"),
        (after(asking("code", obstacle="sent_code", complaint=Complaint.LOCKED), answer=401), "sent to somebody"),
        (after(replace(ANSWER, obstacle="approval")), "confirmed elsewhere"),
        (after(asking("password", password_fields=(("pin", "Token"),))), "further secret"),
        (after(replace(HOME, password_fields=(FIELD, ("a", ""), ("b", "")))), "new password"),
        (after(asking("code"), **CODE_SENT | {"is_code_stored": False}), "did not accept the code"),
        (after(HOME, needs_sign=True), "not the one that was expected"),
    ],
)
def test_nothing_is_held_against_a_credential_that_was_not_tried_or_was_accepted(verdict, cause):
    assert verdict.outcome == Outcome.NEEDS_PERSON and cause in verdict.why


def test_a_request_is_made_only_for_want_of_evidence_and_the_cheaper_comes_first():
    assert after(HOME).wants is after(FORM_AGAIN).wants is None
    assert after(LANDED).wants is Evidence.STRANGER
    assert after(LANDED, turns_strangers_away=False).wants is after(ANSWER).wants is Evidence.SECOND_LOAD


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("Wrong user name or password.", Complaint.WRONG),
        ("Benutzername oder Passwort falsch", Complaint.WRONG),
        ("Your account has been locked", Complaint.LOCKED),
        ("Your password has expired", Complaint.EXPIRED),
        ("Une erreur est survenue", Complaint.ERROR),
        ("Welcome back, Ada. No errors today.", None),
    ],
)
def test_a_complaint_counts_unless_the_form_had_it_or_it_is_a_link(line, complaint):
    shown = Shown(alerts=[line], notices=[line])
    assert shown.complaint(()) == complaint
    assert shown.complaint([line]) is replace(shown, controls=[[line, "/help"]]).complaint(()) is None


def test_links_and_addresses_that_lead_back():
    def offers(label, link):
        return Shown(controls=[[label, link]]).offers_sign_in(LANDED.address, [FORM.address])

    assert offers("Log in", "") and offers("Nochmal", "login?again=1") and offers("Sign in with Example ID", "/go")
    assert not (offers("Login history", "/history") or offers("Leave", "/login?logout=1") or offers("?", "http://["))
    assert is_on_the_way(f"{SITE}/account/twoFactor") and not is_on_the_way("https://error.example/errors")


def test_a_look_keeps_no_text_and_allows_for_what_changes_from_day_to_day():
    look = looks.look_of(f"{SITE}/u/17/home", ["Bills", "3 messages", "Ada", "March"], None)
    assert not any(text in str(look) for text in ("portal", "home", "Bills", "Ada"))
    today = ["Bills", "12 messages", "Ada", "April"]
    assert looks.resembles(look, f"{SITE}/u/18/home", today, None)
    assert not looks.resembles(look, f"{SITE}/u/18/oops", today, None)
    assert not looks.resembles(look, f"{SITE}/u/18/home", today, Complaint.LOCKED)
    assert not looks.resembles(look, f"{SITE}/u/18/home", ["Bills", "Try again"], None)
    assert looks.look_of(f"{SITE}/home", [], None) == {}
