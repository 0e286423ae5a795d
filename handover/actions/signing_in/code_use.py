"""A sign-in that waits for a code or a link: who may give it, and the note that one has been typed.

No code or link is written anywhere. Of one from a message, a keyed digest is kept so that it is never typed again.
"""

from typing import NamedTuple

from django.db import transaction
from django.utils.crypto import salted_hmac

from handover import rights, selectors
from handover.actions.base import audit, lock_question
from handover.actions.questions import obstacles, questions
from handover.actions.signing_in import code_sources
from handover.actions.teams import guests
from handover.models import CodeSource, Credential, CredentialAttempt, GuestLink, Question, Space, User
from handover.protocol import limits
from handover.protocol.errors import Problem
from handover.protocol.host import Policy
from handover.protocol.messages.codes import as_typed, codes_in
from handover.protocol.messages.links import leads_to
from handover.protocol.messages.mailboxes import Mailbox
from handover.protocol.messages.message import read_plain, tidied
from handover.protocol.messages.vocabulary import speaks_of_a_code
from handover.protocol.sealing import Awaited

REMEMBERED = 20  # digests of a credential
SHORTEST_GIVEN = 3  # characters of a code that a person gives


class Sources(NamedTuple):
    """What it takes to read a credential's messages."""

    senders: list[str]
    origins: list[str]
    accounts: set[str]  # the email addresses that the team's credentials sign in with
    username: str
    mailbox: Mailbox | None
    policy: Policy


def sources_of(source: CodeSource) -> Sources:
    credential = source.credential
    accounts = credential.team.credentials.filter(username__contains="@").values_list("username", flat=True)
    return Sources(
        source.senders,
        credential.origins,
        {each.lower() for each in accounts},
        credential.username.lower(),
        code_sources.mailbox_of(source),
        credential.team.policy,
    )


def sources_for(question: Question, *, takes_turn: bool) -> Sources | None:
    source = CodeSource.objects.select_related("credential__team").filter(credential__attempts=question.pk).first()
    if source and takes_turn:
        CodeSource.objects.filter(pk=source.pk).update(sign_in=question.pk)
    return sources_of(source) if source else None


def space_signing_in(source: CodeSource) -> Space | None:
    return Space.objects.filter(questions__pk=source.sign_in, questions__ended_at=None).first()


def place_in_mailbox(question: Question, *, first: int) -> int:
    """It is kept, so that a process which takes the attempt up finds the mail that has come meanwhile."""
    attempts = CredentialAttempt.objects.filter(pk=question.pk)
    attempts.filter(next_mail_uid=None).update(next_mail_uid=first)
    return attempts.values_list("next_mail_uid", flat=True).first() or first


def move_on_in_mailbox(question: Question, next_uid: int) -> None:
    CredentialAttempt.objects.filter(pk=question.pk).update(next_mail_uid=next_uid)


def take_unused(*, question: Question, candidates: list[str]) -> list[str]:
    """Those that have never been typed. If that leaves one, it counts as typed from now on."""
    if not is_the_latest(question):
        raise Problem("question_closed", "It was interrupted.")
    if not candidates:
        return []
    with transaction.atomic():
        sources = CodeSource.objects.select_for_update(of=["self"]).filter(credential__attempts=question.pk)
        if (source := sources.first()) is None:
            return []
        digests = {each: salted_hmac(source.pk, each, algorithm="sha256").hexdigest()[:16] for each in candidates}
        unused = [each for each, digest in digests.items() if digest not in source.typed_digests]
        if len(unused) == 1:
            source.typed_digests = [*source.typed_digests, digests[unused[0]]][-REMEMBERED:]
            source.save(update_fields=["typed_digests"])
        return unused


def is_the_latest(question: Question) -> bool:
    """A message is for the sign-in that has last had the credential's turn, unless a person has its controls."""
    attempts = CredentialAttempt.objects.filter(pk=question.pk, holds_credential=True, question__ended_at=None)
    return attempts.filter(question__held_since=None, credential__code_source__sign_in=question.pk).exists()


def note_awaited(*, question: Question, awaited: str) -> None:
    """Once people are asked, they get the one field for it."""
    with lock_question(question) as question:
        if question.attempt and question.attempt.holds_credential:
            questions.update_attempt(question, awaits=awaited)


def say_why(*, question: Question, why: str) -> None:
    """People have been asked already, and are not told again."""
    with lock_question(question) as question:
        if question.pending and not question.is_unattended:
            question.obstacle = obstacles.obstacle_text(question.credential, why)
            question.save(update_fields=["obstacle"])
            audit("credential.code_failed", None, question, why=question.obstacle)


def still_waiting(question: Question) -> Question | None:
    """The question as it is now, if a message may still answer it."""
    question = Question.objects.select_related("space", "credential_attempt").get(pk=question.pk)
    return question if question.awaits and is_the_latest(question) else None


class Given(NamedTuple):
    question: Question
    space: Space
    person: User | None
    secret: str


def begin_for_teammate(*, user: User, question: Question, text: str) -> Given:
    with lock_question(question) as question:
        role, holder = selectors.role(user, question.conversation.team_id), question.holder
        if not rights.may_answer(user, role, question.task, question, holder.pk if holder else None):
            raise rights.not_yours(question.task, question, holder)
        return begin(question, user, text)


def begin_for_guest(*, link: GuestLink, browser: str, text: str) -> Given:
    """They get no controls, so the browser that has the password can stay."""
    with guests.lock_link(link) as link:
        guest = guests.let_in(link, browser)
        if link.question.holder:
            raise Problem("already_claimed", guests.TEAM_IS_ON_IT)
        return begin(link.question, guest, text)


def begin(question: Question, person: User, text: str) -> Given:
    questions.require_pending(question)
    if not question.awaits or not question.space or not (credential := question.credential):
        raise Problem("question_closed", "This sign-in is not waiting for a code.")
    secret = checked_link(text, credential) if question.awaits == Awaited.LINK else checked_code(text)
    audit("credential.code_given", person, question, credential=credential.name)
    return Given(question, question.space, person, secret)


def checked_code(text: str) -> str:
    """People also paste the whole message."""
    text = text[: limits.PASSWORD]
    found = codes_in(tidied(text)) if speaks_of_a_code(text) else [as_typed(text)]
    code = found[0] if len(found) == 1 else ""
    if not SHORTEST_GIVEN <= len(code) <= limits.CODE or not code.isprintable():
        raise Problem("invalid", f"Give only the code, of {SHORTEST_GIVEN} to {limits.CODE} characters.")
    return code


def checked_link(text: str, credential: Credential) -> str:
    _, links = read_plain(text)
    if len(links) != 1 or not leads_to(links[0].url, credential.origins):
        places = " or ".join(credential.origins)
        raise Problem(
            "invalid", f"Give one link that begins with {places}. Any other has to be opened in the live view."
        )
    return links[0].url
