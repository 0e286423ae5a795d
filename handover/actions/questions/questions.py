"""A question's life: asking it, whom it is for, its deadline and its end. Nothing here knows of browsers.

The caller holds the conversation's lock. If a question has a space, `transitions.py` calls these as control moves.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db import connection, transaction
from django.utils import timezone

from handover import rights, serializers
from handover.actions.base import Actor, audit, tell_agent
from handover.actions.notices import notices
from handover.actions.questions import obstacles
from handover.infra import events, metrics
from handover.models import Credential, CredentialAttempt, LoginCheck, Question, RuledRequest, Space, Task, User
from handover.protocol import limits
from handover.protocol.control import Ending
from handover.protocol.errors import Problem

EXTENSION = timedelta(hours=1)
UNATTENDED = timedelta(seconds=4)  # An attempt whose process has been silent for this long is taken up by another.
# The login of a check is saved as its question ends, and the check that follows must see that.
CHECK_AFTER = timedelta(seconds=3)
CLOCK_FIELDS = ("escalates_at", "held_since", "held_for")
# Raw SQL, because this runs between Done and the waiting agent, and the ORM is slow to build a query.
ANY_PENDING = "SELECT 1 FROM handover_question WHERE task_id = %s AND ended_at IS NULL LIMIT 1"


@dataclass(frozen=True)
class Ask:
    """What a new question says."""

    kind: str
    instruction: str = ""
    reason: str = Question.Reason.OTHER
    assignee: User | None = None
    timeout: timedelta = limits.DEFAULT_DEADLINE
    done_when: dict[str, str] | None = None
    sealed: bool = False
    credential: Credential | None = None  # It is tried first, and nobody is told meanwhile.
    obstacle: str = ""
    # What would finish a sign-in later: this credential once it is mended, or else one for any of these origins.
    unusable: Credential | None = None
    origins: tuple[str, ...] = ()
    not_telling: int | None = None  # a person who knows of it already
    request: RuledRequest | None = None  # not yet saved


def create(task: Task, ask: Ask, **fields: Any) -> Question:
    """Save a pending question and tell the people whom it is for. `fields` are any of its others."""
    question = Question(conversation_id=task.conversation_id, task=task, **fields)
    question.kind, question.reason = ask.kind, ask.reason
    question.instruction, question.assignee = ask.instruction, ask.assignee
    question.sealed, question.obstacle = ask.sealed, ask.obstacle
    if ask.kind == Question.Kind.SIGN_IN:
        question.credential_attempt = CredentialAttempt(
            credential=ask.credential or ask.unusable,
            origins=list(ask.origins),
            unattended_until=question.created_at + UNATTENDED if ask.credential else None,
        )
    if ask.request:
        question.ruled_request = ask.request
    # Nobody is asked in a take-over: the person is already there.
    asks_somebody = ask.kind != Question.Kind.TAKEOVER
    if asks_somebody:
        question.expires_at = question.created_at + ask.timeout
    question.escalates_at = escalation_time(question)
    question.save(force_insert=True)
    if row := question.attempt or question.paused:
        row.save(force_insert=True)
    update_task_status(task)
    if asks_somebody and not ask.credential:
        notices.announce("question.asked", question, not_telling=ask.not_telling)
    return question


def end(question: Question, ending: Ending, actor: Actor) -> dict[str, Any]:
    """Give the question its final status. Returns the message that tells its agent."""
    question.status, question.ended_at = ending, timezone.now()
    question.held_for += question.ended_at - (question.held_since or question.ended_at)
    question.escalates_at = question.held_since = None
    update_attempt(question, unattended_until=None)
    question.answered_by = actor if isinstance(actor, User) else None
    question.save(update_fields=["status", "ended_at", "answered_by", *CLOCK_FIELDS])
    update_task_status(question.task)
    notices.withdraw_pushes(question)
    notices.announce_closed(question)
    if question.login_check_id and question.space_id and ending not in (Ending.CANCELLED, Ending.WITHDRAWN):
        check_again(question.login_check_id)
    if question.request:
        events.publish(events.FOR_HOSTS, decided=question)
    waited = (question.ended_at - question.created_at).total_seconds()
    transaction.on_commit(lambda: metrics.TIME_TO_ANSWER.labels(ending).observe(waited))
    return {"type": "question_closed", "question": serializers.question(question)}


def check_again(check_id: str) -> None:
    """Done does not show that a dead login is mended. If its check finds that it is not, people are asked anew."""
    dead = LoginCheck.objects.filter(pk=check_id, result=LoginCheck.Result.DEAD)
    dead.update(asked_at=None, due_at=timezone.now() + CHECK_AFTER)


def leave_to_people(question: Question, why: str) -> None:
    """If a stored credential is being tried for the question, that ends here."""
    if question.is_unattended:
        update_attempt(question, unattended_until=None)
        question.obstacle = obstacles.obstacle_text(question.credential, why)
        question.save(update_fields=["obstacle"])


def update_attempt(question: Question, **fields: Any) -> None:
    """Change the question's attempt with a stored credential, if it has one."""
    if attempt := question.attempt:
        for name, value in fields.items():
            setattr(attempt, name, value)
        attempt.save(update_fields=fields)


def end_and_tell(question: Question, ending: Ending, actor: Actor) -> None:
    """End a question that has no space, and so no change of control to be recorded and announced with."""
    tell_agent(question.task.agent_id, end(question, ending, actor))
    is_a_verdict = question.kind == Question.Kind.APPROVAL and question.answer is not None
    audit(f"question.{ending}", actor, question, **{"approved": question.is_approved} if is_a_verdict else {})
    if question.takes_a_reply:  # The agent's spaces were not idle while it waited, and get their whole time again.
        Space.objects.filter(task=question.task_id, ended_at=None).update(active_at=timezone.now())


def end_requests(space: Space, ending: Ending, actor: Actor) -> None:
    """End the questions that this space's paused requests wait for."""
    for question in space.questions_about.filter(ended_at=None, ruled_request__isnull=False):
        end_and_tell(question, ending, actor)


def set_held(question: Question, *, held: bool) -> None:
    """Stop the question's clock while a person works on it. Afterwards it has as much time left as it had before."""
    if held == bool(question.held_since):
        return
    now = timezone.now()
    if question.held_since:
        paused_for = now - question.held_since
        question.held_for += paused_for
        question.expires_at = question.expires_at and question.expires_at + paused_for
        question.escalates_at = question.escalates_at and question.escalates_at + paused_for
        # A take-over has had no deadline so far. Without one, it could keep the agent waiting for ever.
        question.expires_at = question.expires_at or now + limits.DEFAULT_DEADLINE
    question.held_since = now if held else None
    leave_to_people(question, obstacles.TAKEN)
    question.save(update_fields=["expires_at", *CLOCK_FIELDS])
    if held:
        notices.withdraw_pushes(question)


def offer_to_team(question: Question, *, not_telling: int | None) -> None:
    """Nobody was asked for a take-over, so once its person has left, the whole team is."""
    question.for_team, question.escalates_at = True, None
    question.save(update_fields=["for_team", "escalates_at"])
    notices.announce("question.asked", question, not_telling=not_telling)


def extend(question: Question, user: User) -> None:
    if not question.pending or question.expires_at is None:
        raise Problem("question_closed", "This question has ended, or has no deadline.")
    now = clock_of(question)
    question.expires_at = min(max(question.expires_at, now) + EXTENSION, now + limits.LONGEST_DEADLINE)
    question.save(update_fields=["expires_at"])
    audit("question.extended", user, question)


def redirect(question: Question, event: str, actor: Actor, *, to_team: bool, not_telling: int | None) -> None:
    """Address the question to the whole team or to its assignee, and tell them, except for `not_telling`."""
    question.for_team = to_team
    leave_to_people(question, obstacles.TAKEN)
    question.escalated = event == "question.escalated"
    question.escalates_at = escalation_time(question)
    question.save(update_fields=["assignee", "for_team", "escalated", "escalates_at"])
    audit(event, actor, question, to="the team" if to_team else str(question.assignee))
    notices.announce(event, question, not_telling=not_telling)


def clock_of(question: Question) -> datetime:
    """The time that the question's deadlines are measured from. It stands still during a hold."""
    return question.held_since or timezone.now()


def escalation_time(question: Question) -> datetime | None:
    """When a question goes to the whole team: after the team's delay, but no later than halfway to its deadline."""
    if question.is_unattended or question.approvers or rights.addressee(question.task, question) is None:
        return None
    now, delay = clock_of(question), question.conversation.team.escalate_after
    return now + (min(delay, (question.expires_at - now) / 2) if question.expires_at else delay)


def require_pending(question: Question) -> None:
    if not question.pending:
        by = f" by {question.answered_by}" if question.answered_by else ""
        raise Problem("question_closed", f"This question is already {question.status}{by}.")


def update_task_status(task: Task) -> None:
    """Mark a live task as waiting if it has a pending question, and otherwise as running."""
    with connection.cursor() as cursor:
        asking = cursor.execute(ANY_PENDING, [task.pk]).fetchone()
    status = Task.Status.WAITING if asking else Task.Status.RUNNING
    if Task.objects.filter(pk=task.pk, ended_at=None).update(status=status):
        task.status = status
