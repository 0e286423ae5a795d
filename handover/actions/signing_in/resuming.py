"""Attempts that no process is working on: those that were abandoned, and those whose credential has been mended.

Every web process looks for them. The conversation's lock lets one of them have each.
"""

import contextlib
from datetime import datetime

from django.db.models import Q, QuerySet
from django.utils import timezone

from handover import selectors
from handover.actions import transitions
from handover.actions.base import audit, lock_question
from handover.actions.logins import login_checks
from handover.actions.questions import questions
from handover.actions.signing_in import credential_use
from handover.actions.spaces import sign_in_questions
from handover.models import Credential, CredentialAttempt, Question
from handover.protocol import limits
from handover.protocol.control import Event
from handover.protocol.errors import Problem


def due(now: datetime) -> QuerySet[Question]:
    mended = Q(credential_attempt__is_mended=True, credential_attempt__unattended_until=None, held_since=None)
    return Question.objects.filter(Q(credential_attempt__unattended_until__lt=now) | mended, ended_at=None)


def find_due(*, now: datetime) -> list[Question]:
    return list(due(now).order_by("created_at")) if selectors.may_have_attempts_to_take_up(now) else []


def take_up(*, question: Question) -> Question | None:
    """Returns the question if the caller is now the one to try its credential."""
    with lock_question(question) as question:
        if not question.attempt or not due(timezone.now()).filter(pk=question.pk).exists():
            return None
        if question.is_unattended:
            go_on(question, question.attempt)
        elif credential := mended_credential(question, question.attempt):
            begin_again(question, credential)
        else:
            questions.update_attempt(question, is_mended=False)
        return question if question.is_unattended else None


def go_on(question: Question, attempt: CredentialAttempt) -> None:
    """Its process has stopped, or has lost its link to the host. The host remembers how far the sign-in got."""
    if attempt.take_ups >= limits.SIGN_IN_TAKE_UPS:
        questions.update_attempt(question, is_mended=False)
        credential_use.tell_people(question, "It was interrupted again and again.")
    else:
        questions.update_attempt(question, take_ups=attempt.take_ups + 1)
        credential_use.keep_trying(question=question)


def mended_credential(question: Question, attempt: CredentialAttempt) -> Credential | None:
    agent, found = question.task.agent, None
    if attempt.credential_id:
        found = selectors.agent_credentials(agent).filter(pk=attempt.credential_id).first()
    elif question.asked_by_check:
        found = login_checks.only_ready_credential(agent, attempt.origins)
    elif attempt.origins:
        with contextlib.suppress(Problem):  # There are several, and the agent has named none.
            found = credential_use.choose(agent, "", attempt.origins[0])
    return found if found and found.status == Credential.Status.READY else None


def begin_again(question: Question, credential: Credential) -> None:
    """Take the question back from people, and start it from its first page in a new sealed browser."""
    if question.space and question.login_check_id:
        sign_in_questions.detach_space(question, question.space)
    now = timezone.now()
    if question.space:
        transitions.apply(question.space, Event.SEAL, None, question)
    elif question.expires_at:  # It gets a browser, which must not be kept from agents for days.
        question.expires_at = min(question.expires_at, now + limits.DEFAULT_DEADLINE)
    question.sealed, question.obstacle, question.escalates_at = True, "", None
    question.save(update_fields=["sealed", "obstacle", "escalates_at", "expires_at"])
    until = now + questions.UNATTENDED
    questions.update_attempt(question, credential=credential, unattended_until=until, is_mended=False, take_ups=0)
    audit("credential.tried_again", None, question, credential=credential.name)
