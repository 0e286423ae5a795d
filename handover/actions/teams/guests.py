"""Guests: people with no account, who are let in to one question."""

import contextlib
import hashlib
import secrets
from collections.abc import Iterator
from datetime import timedelta

from django.conf import settings
from django.core import signing
from django.db.models import QuerySet
from django.utils import timezone

from handover import rights, selectors
from handover.actions import transitions
from handover.actions.base import Actor, audit, lock_conversation, lock_question
from handover.actions.notices import notices
from handover.actions.questions import questions, replies
from handover.actions.spaces import holding
from handover.infra import events
from handover.models import Agent, GuestLink, Question, Space, User
from handover.models.guests import SIGNER
from handover.protocol import limits
from handover.protocol.control import Event
from handover.protocol.errors import Problem, invalid

DEAD = "This link no longer works. Its question has ended, or the link was withdrawn."
TAKEN = "This link is in use in another browser. Go on there, or ask for a new link."
TEAM_IS_ON_IT = "Somebody on the team is working on this now. Try again in a moment."


# What the team does


def make_link(*, actor: User | Agent, question: Question, email: str = "") -> GuestLink:
    """A question has one link at a time, so this ends the one before."""
    with lock_question(question) as question:
        team_id = question.conversation.team_id
        require_may_invite(actor, question)
        questions.require_pending(question)
        if why := rights.why_no_guest(question):
            raise Problem("forbidden", why)
        if email and not settings.SENDS_EMAIL:
            raise invalid("email", "This server sends no email. Leave it out, and pass the link on yourself")
        recent = GuestLink.objects.filter(created_at__gt=timezone.now() - timedelta(hours=1))
        if recent.filter(question__conversation__team=team_id).count() >= limits.GUEST_LINKS:
            raise Problem("rate_limited", f"A team may make {limits.GUEST_LINKS} guest links in an hour.")
        end_links(question, actor)
        if question.space and question.space.holder == actor:
            transitions.apply(question.space, Event.RELEASE, actor, question)
        link = question.guest_links.create(email=email, made_by=actor if isinstance(actor, User) else None)
        audit("guest.invited", actor, question, guest=str(link))
        notices.send_guest_link(link)
    return link


def revoke_link(*, user: User, question: Question) -> None:
    with lock_question(question) as question:
        require_may_invite(user, question)
        end_links(question, user)


def require_may_invite(actor: User | Agent, question: Question) -> None:
    if isinstance(actor, Agent):
        rights.require_agent_permission(actor, "guests", "A guest link")
    elif not rights.may_invite_a_guest(actor, selectors.role(actor, question.conversation.team_id), question):
        raise rights.not_yours(question.task, question, question.holder)


def end_links(question: Question, actor: Actor) -> None:
    for link in question.guest_links.filter(revoked_at=None):
        GuestLink.objects.filter(pk=link.pk).update(revoked_at=timezone.now())
        audit("guest.revoked", actor, question, guest=str(link))
    if question.pending and question.space and question.space.hold.guest_of:
        holding.release_holder(question.space, actor if isinstance(actor, User) else None)
    events.publish(events.ACCESS)


# What a guest does. `browser` is the random cookie that their browser got with the page.


def with_question() -> QuerySet[GuestLink]:
    related = ("question__task__agent__team", "question__space__task", "question__space__holder", "guest", "made_by")
    return GuestLink.objects.select_related(*related)


@contextlib.contextmanager
def lock_link(link: GuestLink) -> Iterator[GuestLink]:
    with lock_conversation(link.question.conversation_id):
        yield with_question().get(pk=link.pk)


def find_link(token: str) -> GuestLink:
    try:
        return with_question().get(pk=SIGNER.unsign(token))
    except (signing.BadSignature, GuestLink.DoesNotExist):
        raise Problem("not_found", DEAD) from None


def fingerprint(browser: str) -> str:
    return hashlib.sha256(browser.encode()).hexdigest()


def is_theirs(link: GuestLink, browser: str) -> bool:
    return secrets.compare_digest(link.browser, fingerprint(browser))


def require_open(link: GuestLink, browser: str) -> None:
    if link.revoked_at or not link.question.pending:
        raise Problem("not_found", DEAD)
    if link.guest and not is_theirs(link, browser):
        raise Problem("forbidden", TAKEN)


def require_guest(link: GuestLink, browser: str) -> User:
    require_open(link, browser)
    if link.guest is None:
        raise Problem("forbidden", "Press Start first.")
    return link.guest


def require_holding(link: GuestLink, browser: str) -> Space:
    guest, space = require_guest(link, browser), link.question.space
    if space is None or space.holder_id != guest.pk:
        raise Problem("forbidden", "You no longer have this page.")
    return space


def start(*, link: GuestLink, browser: str) -> Space | None:
    """Keep the link for this browser, and give the guest the controls if the question has any."""
    with lock_link(link) as link:
        guest, question, space = let_in(link, browser), link.question, link.question.space
        if space and space.holder_id != guest.pk:
            if space.holder_id:
                raise Problem("already_claimed", TEAM_IS_ON_IT)
            if rights.is_sealed_for_a_guest(question):
                # Always a new browser: a stored credential, or a teammate, may have left a password in the old one.
                transitions.apply(space, Event.SEAL, None, question)
            transitions.apply(space, Event.TAKE_CONTROL, guest, question)
    return space


def let_in(link: GuestLink, browser: str) -> User:
    require_open(link, browser)
    if why := rights.why_no_guest(link.question):
        raise Problem("forbidden", why)
    if link.guest is None:
        link.guest, link.browser = new_guest(link), fingerprint(browser)
        link.save(update_fields=["guest", "browser"])
        audit("guest.started", link.guest, link.question, let_in_by=link.inviter)
    return link.guest


def new_guest(link: GuestLink) -> User:
    guest = User(username=f"guest-{secrets.token_hex(6)}", is_guest=True, is_active=False)
    guest.first_name = f"{link.email[:140]} (guest)" if link.email else "A guest"
    guest.set_unusable_password()
    guest.save()
    return guest


def reply(*, link: GuestLink, browser: str, value: object, comment: str) -> None:
    with lock_link(link) as link:
        guest = require_guest(link, browser)
        replies.record_answer(link.question, guest, replies.read_answer(link.question, value, comment))


def hand_back(*, link: GuestLink, browser: str) -> Space:
    with lock_link(link) as link:
        space = require_holding(link, browser)
        holding.hand_back(space, link.question, link.guest)
    return space


def choose_keeping_login(*, link: GuestLink, browser: str, keep: bool) -> None:
    with lock_link(link) as link:
        space = require_holding(link, browser)
        Space.objects.filter(pk=space.pk).update(keeps_login=keep)
        audit("profile.accepted" if keep else "profile.declined", link.guest, space)


def decline(*, link: GuestLink, browser: str) -> None:
    """The question goes on waiting for the team."""
    with lock_link(link) as link:
        guest = require_guest(link, browser)
        end_links(link.question, guest)
