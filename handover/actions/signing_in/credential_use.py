"""Signing in with a stored credential: choosing it, taking turns with it, and asking a person when it is not enough."""

import dataclasses
import time
from datetime import timedelta
from typing import NamedTuple

from django.utils import timezone

from handover import selectors
from handover.actions import transitions
from handover.actions.base import audit, lock_question
from handover.actions.notices import notices
from handover.actions.questions import obstacles, questions
from handover.actions.questions.questions import Ask
from handover.actions.signing_in.credentials import secrets_of
from handover.actions.spaces import holding
from handover.infra import encryption
from handover.models import Agent, Credential, CredentialAttempt, LoginCheck, Question, Space, User
from handover.protocol import authenticators
from handover.protocol.control import Event
from handover.protocol.errors import Problem, invalid
from handover.protocol.host import Json
from handover.protocol.sealing import Typing

SHARED_FOR = timedelta(minutes=2)
CODE_SECONDS_LEFT = 2  # A code with less time left could expire on its way, so the next one is waited for.


def choose(agent: Agent, name: str, origin: str) -> Credential | None:
    """The credential of that name or, with no name, the one for this origin."""
    if name:
        mine = {selectors.folded(each.name): each for each in selectors.agent_credentials(agent)}
        if selectors.folded(name) not in mine:
            raise Problem("not_found", f"This agent may use no credential called {name[:100]!r}. List them to see.")
        return mine[selectors.folded(name)]
    found = selectors.credentials_for_origin(agent, origin)
    ready = [each for each in found if each.status == Credential.Status.READY]
    if len(found) > 1 and ready:  # Even if only one is ready, since that one is another account.
        raise invalid("credential", f"Several are for this site. Name one of: {', '.join(map(str, found[:20]))}")
    return next(iter(found), None)


def with_credential(ask: Ask, agent: Agent, name: str, origin: str) -> Ask:
    """Add the credential to try first, or else why there is none, and which one would do once it is mended."""
    ask = dataclasses.replace(ask, origins=() if name or not origin else (origin,))
    if (chosen := choose(agent, name, origin)) is None:
        return dataclasses.replace(ask, obstacle=obstacles.NO_CREDENTIAL if origin else obstacles.NO_SITE)
    if chosen.status == Credential.Status.READY:
        return dataclasses.replace(ask, credential=chosen)
    return dataclasses.replace(ask, obstacle=obstacles.why_unusable(chosen), unusable=chosen if name else None)


class Turn(NamedTuple):
    space: Space
    typing: Typing | None = None  # None while another sign-in has the credential.
    shared_login: Json | None = None  # what a sign-in that this one waited for has made
    in_vault: Credential | None = None  # The password has yet to be fetched for `typing`.


def usable_credential(question: Question) -> tuple[Space, Credential]:
    """Locks the credential. Raises a Problem, whose cause is for people, if the attempt has to stop."""
    if not (question.is_unattended or question.awaits) or not question.space or not question.space.hold.seal_epoch:
        raise Problem("question_closed", "It was interrupted.")
    theirs = Credential.objects.filter(attempts=question.pk, agents=question.task.agent_id)
    if (credential := theirs.select_for_update(no_key=True, of=["self"]).first()) is None:
        raise Problem("forbidden", "It has been taken away from this agent.")
    if credential.status != Credential.Status.READY:
        raise Problem("forbidden", obstacles.WHY_UNUSABLE[Credential.Status(credential.status)])
    return question.space, credential


def take_turn(*, question: Question, wants_shared: bool) -> Turn:
    with lock_question(question) as question:
        space, credential = usable_credential(question)
        if not keeps_its_turn(space, question, credential):
            questions.update_attempt(question, is_mended=False)
            if wants_shared and credential.shared_at and credential.shared_at > question.created_at:
                return Turn(space, shared_login=encryption.decrypt_json(credential.shared_login, credential.name))
            # A sign-in that has asked people has no turn, since nobody may ever come.
            if credential.attempts.filter(holds_credential=True, unattended_until__isnull=False).exists():
                return Turn(space)
            questions.update_attempt(question, holds_credential=True, password_changed_at=credential.changed_at)
            note_use(question, credential)
        password, fields = (secrets := secrets_of(credential)).get("password", ""), secrets.get("fields", {})
        typing = Typing(
            credential.origins,
            credential.username,
            password,
            has_authenticator=credential.has_authenticator,
            lent_sites=credential.lent_sites,
            confirmed_looks=credential.confirmed_looks,
            check_sign=question.login_check.sign if question.login_check else None,
            fields=fields,
        )
        return Turn(space, typing, in_vault=credential if credential.vault else None)


def keeps_its_turn(space: Space, question: Question, credential: Credential) -> bool:
    """An attempt that was taken up goes on where it was. If its password has changed since, it starts afresh."""
    attempt = question.credential_attempt
    if attempt.holds_credential and attempt.password_changed_at != credential.changed_at:
        transitions.apply(space, Event.SEAL, None, question)
    return attempt.holds_credential


def note_use(question: Question, credential: Credential, **detail: bool) -> None:
    Credential.objects.filter(pk=credential.pk).update(used_at=timezone.now())
    audit("credential.used", question.task.agent, question, credential=credential.name, **detail)


def take_code(*, question: Question) -> str | float:
    """A code that has never been typed, or else the seconds until there is one. Without a key there is none."""
    with lock_question(question) as question:
        _, credential = usable_credential(question)
        if not credential.has_authenticator:
            return ""
        maker, now = authenticators.code_maker(secrets_of(credential)["authenticator"]), time.time()
        ends_at = (int(now) // maker.interval + 1) * maker.interval
        if ends_at <= credential.codes_used_until or ends_at - now < min(CODE_SECONDS_LEFT, maker.interval / 2):
            return ends_at - now
        Credential.objects.filter(pk=credential.pk).update(codes_used_until=ends_at)
        return maker.generate_otp(int(now) // maker.interval)


def keep_trying(*, question: Question) -> None:
    trying = CredentialAttempt.objects.filter(pk=question.pk).exclude(unattended_until=None)
    trying.update(unattended_until=timezone.now() + questions.UNATTENDED)


def finish(*, question: Question, is_shared: bool, person: User | None = None) -> Space:
    """`person` has given its code."""
    with lock_question(question) as question:
        space, credential = usable_credential(question)
        if is_shared:
            note_use(question, credential, shared=True)
        holding.hand_back(space, question, person, credential=credential.name)
        notices.announce_mended(question)
        return space


def ask_person(*, question: Question, why: str) -> None:
    """Tell people of the question at last, unless it has ended or somebody has it already."""
    with lock_question(question) as question:
        if question.is_unattended:
            tell_people(question, why)


def tell_people(question: Question, why: str) -> None:
    questions.leave_to_people(question, why)
    question.escalates_at = questions.escalation_time(question)
    question.save(update_fields=["escalates_at"])
    audit("credential.needs_person", None, question, why=question.obstacle)
    notices.announce("question.asked", question)
    if (check := question.login_check) and check.result == LoginCheck.Result.DEAD:
        notices.announce_dead_login(check)
