"""A sign-in's verdict, from what was observed of it. This module does no I/O, and no reason in it quotes a page.

It is signed in only on evidence, and a new cookie is none. It is refused if the site went back, or said no, after it
got a secret. It is unconfirmed if a secret went and neither was seen. Nothing else counts against the credential.
"""

from enum import Enum, auto
from http import HTTPStatus
from typing import NamedTuple

from handover.host.verdict.observed import NO_ANSWER, Complaint, Observed, Page
from handover.protocol.sealing import Outcome

OBSTACLES = {
    "captcha": "The site shows a CAPTCHA.",
    "sent_code": "The site asks for a code that it has sent to somebody.",
    "approval": "The site is waiting for something to be confirmed elsewhere.",
    "new_password": "The site asks for a new password.",
    "letters": "The site asks for certain letters of a password.",
    "two_forms": "The page has two forms that could each be the sign-in.",
    "other_field": "The form has a field that the credential does not cover.",
    "dialog": "The site is waiting for an answer to a dialog.",
    "authentication": "The site asks for HTTP authentication.",
}
# A site that has refused a password may show these too. The others come only once it has accepted one.
PROVE_NOTHING = ("captcha", "two_forms", "other_field", "dialog", "authentication")
NEVER_ARRIVED = {HTTPStatus.BAD_GATEWAY, HTTPStatus.SERVICE_UNAVAILABLE}
DOUBTS = {
    Complaint.WRONG: "The site says that something was wrong, but also offers to sign out.",
    Complaint.LOCKED: "The site says that the account is locked, or has had too many attempts.",
    Complaint.EXPIRED: "The site says that the password has expired.",
    Complaint.OUTAGE: "The site had trouble of its own after it got the password.",
    Complaint.ERROR: "The site showed an error after it got the password.",
}
OUTAGE = "The site did not answer, or had an error."
RATE_LIMIT = "The site is turning requests away, because it has had too many."
NO_EVIDENCE = "It was sent, but nothing shows whether the site accepted it."
NO_FORM = "No sign-in form was found."


class Evidence(Enum):
    """What a witness can find out with another request."""

    STRANGER = auto()
    SECOND_LOAD = auto()


class Verdict(NamedTuple):
    outcome: Outcome
    why: str = ""
    is_plain: bool = False  # The page shows it outright, so there is little to wait for.
    wants: Evidence | None = None  # that could still show it to be signed in


def not_tried(why: str, *, is_plain: bool = False) -> Verdict:
    return Verdict(Outcome.NEEDS_PERSON, why, is_plain)


def cannot_tell(why: str, wants: Evidence | None = None) -> Verdict:
    return Verdict(Outcome.UNCONFIRMED, why, wants=wants)


def judge(seen: Observed) -> Verdict:
    if verdict := signed_in(seen):
        if seen.needs_sign and not seen.page.shows_sign:
            return not_tried("It seems to be signed in, but the page is not the one that was expected.")
        return verdict
    return judge_failure(seen) if seen.last_secret else judge_untried(seen)


def signed_in(seen: Observed) -> Verdict | None:
    """The evidence, cheapest first."""
    page, plainly = seen.page, Verdict(Outcome.SIGNED_IN, is_plain=True)
    if page.looks_as_confirmed and is_served(page) and not page.obstacle:
        return plainly
    if not seen.sent:  # The cookies that the browser began with were enough.
        return Verdict(Outcome.SIGNED_IN) if is_calm(page) and page.offers_sign_out else None
    if seen.second_load and no_longer_asks(seen.second_load):
        return plainly
    if not is_calm(page):
        return None
    if page.shows_sign and not (seen.form and seen.form.shows_sign):
        return plainly
    if page.answers_a_form or page.offers_sign_in or page.is_on_the_way:
        return None
    if has_gained_sign_out(page, seen.form):
        return plainly
    if seen.turns_strangers_away or (page.is_loaded_anew and page.address == seen.asking_address):
        return Verdict(Outcome.SIGNED_IN)
    return None


def has_gained_sign_out(page: Page, form: Page | None) -> bool:
    return page.offers_sign_out and not (form and form.offers_sign_out)


def is_served(page: Page) -> bool:
    return 0 <= page.status < HTTPStatus.BAD_REQUEST


def is_calm(page: Page) -> bool:
    """Whether it is an ordinary page, which asks for nothing and complains of nothing."""
    is_asking = page.asks_for or page.obstacle or page.password_fields
    return is_served(page) and not (is_asking or page.is_empty or page.complaint)


def no_longer_asks(page: Page) -> bool:
    return is_calm(page) and not page.is_on_the_way and (page.offers_sign_out or not page.offers_sign_in)


def outage(*statuses: int) -> Verdict | None:
    if HTTPStatus.TOO_MANY_REQUESTS in statuses:
        return not_tried(RATE_LIMIT)
    return not_tried(OUTAGE) if any(each == NO_ANSWER or each >= 500 for each in statuses) else None


def judge_untried(seen: Observed) -> Verdict:
    """No secret has been typed."""
    page = seen.page
    if page.obstacle:
        return not_tried(OBSTACLES[page.obstacle], is_plain=True)
    if verdict := outage(page.status, seen.answer):
        return verdict
    if seen.has_failed_request:
        return not_tried(OUTAGE)
    if not seen.sent:
        return not_tried(NO_FORM)
    if not seen.has_left_the_page:
        return not_tried("The form was filled in, but the page did not send it.")
    why = "The site did not go on after the user name."
    return Verdict(Outcome.NEEDS_PERSON, why, wants=None if page.asks_for else next_evidence(seen))


def judge_failure(seen: Observed) -> Verdict:
    """A secret has been typed, and nothing shows that it is signed in."""
    page, complaint = seen.page, seen.page.complaint
    if not seen.has_left_the_page and (page.asks_for or page.obstacle):
        return not_tried(OBSTACLES.get(page.obstacle, "The form was filled in, but the page did not send it."))
    if seen.last_secret == "code" and not seen.is_code_stored and (page.asks_for or complaint):
        return not_tried("The site did not accept the code.")
    if why := second_factor(seen):  # Its page may well say what happens after too many wrong codes.
        return not_tried(why, is_plain=bool(page.obstacle))
    if HTTPStatus.TOO_MANY_REQUESTS in (page.status, seen.answer):
        return not_tried(RATE_LIMIT)
    if {page.status, seen.answer} & NEVER_ARRIVED:  # An application may call any failed request a failed sign-in.
        return not_tried(OUTAGE)
    if complaint is Complaint.LOCKED:
        return cannot_tell(DOUBTS[complaint])
    if complaint is Complaint.WRONG and (page.asks_for or not page.offers_sign_out or not is_served(page)):
        return refused(seen)
    if verdict := outage(page.status, seen.answer):
        return verdict
    if why := further_step(seen):
        return not_tried(why, is_plain=bool(page.obstacle))
    if page.obstacle:
        return cannot_tell(OBSTACLES[page.obstacle])
    if complaint in (Complaint.EXPIRED, Complaint.OUTAGE):
        return cannot_tell(DOUBTS[complaint])
    if HTTPStatus.UNAUTHORIZED in (page.status, seen.answer) or has_gone_back(seen):
        return refused(seen)
    if complaint or not is_served(page):
        return cannot_tell(DOUBTS[complaint or Complaint.ERROR])
    return cannot_tell(NO_EVIDENCE, next_evidence(seen))


def second_factor(seen: Observed) -> str:
    """Why a person is needed, if the site asks for one. That shows that it has accepted the password."""
    page = seen.page
    if page.asks_for == {"code"} and seen.last_secret == "password":
        return OBSTACLES.get(page.obstacle, "The site asks for a code.")
    return ""


def further_step(seen: Observed) -> str:
    """Likewise for the other things that come only after a password, which are less easy to tell from a refusal."""
    page, form = seen.page, seen.form
    if page.asks_for & {"username", "code"} or not form:
        return ""
    if page.complaint is Complaint.EXPIRED and page.password_fields and page.password_fields != form.password_fields:
        return OBSTACLES["new_password"]
    if page.obstacle and page.obstacle not in PROVE_NOTHING:
        return OBSTACLES[page.obstacle]
    if len(page.password_fields) > max(1, len(form.password_fields)):
        return OBSTACLES["new_password"]
    before = {word for field in form.password_fields for word in field if word}
    if before and page.password_fields and not before & {word for field in page.password_fields for word in field}:
        return "The site asks for a further secret, such as a code or a PIN."
    return ""


def has_gone_back(seen: Observed) -> bool:
    """Whether it asks again for what it was given. A form that has merely stayed may still be waiting for its site."""
    page, form = seen.page, seen.form
    is_asked_again = any(page.asks_for & {role, "username"} and place == page.form_origin for role, place in seen.sent)
    if not is_asked_again or not form or has_gained_sign_out(page, form):
        return False
    if page.asks_for == {"password"} and page.password_fields != form.password_fields:
        return False  # It may be a code, in a field that is much like the password's.
    has_moved = (
        page.is_loaded_anew or page.answers_a_form or page.lacks_password or seen.last_secret not in page.asks_for
    )
    return has_moved or page.complaint is not None or seen.answer >= HTTPStatus.BAD_REQUEST


def refused(seen: Observed) -> Verdict:
    if seen.form and seen.form.asks_for >= {"password", "code"}:
        return Verdict(Outcome.REFUSED, "The site did not accept the password, or the authenticator’s code.")
    if seen.last_secret == "code":
        return Verdict(Outcome.REFUSED, "The site did not accept the authenticator’s code.")
    if seen.left_a_field_empty:
        return cannot_tell("The site turned the form down, but one of its fields was empty, so it may be right.")
    return Verdict(Outcome.REFUSED, "The site did not accept the password.")


def next_evidence(seen: Observed) -> Evidence | None:
    page = seen.page
    has_landed = is_calm(page) and page.is_loaded_anew and not (page.offers_sign_in or page.is_on_the_way)
    if has_landed and seen.turns_strangers_away is None:
        return Evidence.STRANGER
    return Evidence.SECOND_LOAD if seen.second_load is None and seen.asking_address else None
