"""Put the control table's decisions into the database. Callers hold the conversation's lock."""

import copy
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from handover import events, limits, metrics, rights, shapes
from handover.actions import notices
from handover.actions.base import Actor, audit, tell_agent
from handover.control import Ending, Event, Holder, Move, Ownership, Seat, State, Still, decide, intrudes
from handover.errors import Problem
from handover.models import Agent, Question, Space, Task, User

SECRET_REASONS = (Question.Reason.AUTH, Question.Reason.PAYMENT)


@dataclass(frozen=True)
class Ask:
    kind: str
    instruction: str = ""
    reason: str = Question.Reason.OTHER
    assignee: User | None = None
    timeout: timedelta = limits.DEFAULT_DEADLINE


def seat(space: Space, question: Question | None, actor: Actor) -> Seat:
    held = space.holder_id is not None and not (isinstance(actor, User) and actor.pk == space.holder_id)
    taken_over = question is not None and question.kind == Question.Kind.TAKEOVER
    return Seat(State(space.state), Ownership(space.ownership), held, taken_over)


def locked(question: Question | None, outcome: str = "not_started") -> Problem:
    return Problem(
        "user_in_control", "A person has this space.", outcome=outcome, question=question and shapes.question(question)
    )


def require_agent_control(space: Space) -> None:
    """The gate for everything that an agent does to a page."""
    try:
        decide(Event.USE, seat(space, None, None))
    except Problem as problem:
        raise with_context(problem, space, space.pending_question()) from None


def with_context(problem: Problem, space: Space, question: Question | None) -> Problem:
    if problem.code == "user_in_control":
        return locked(question)
    if problem.code == "already_claimed":
        return Problem(problem.code, f"{space.holder} is already at the controls.", holder=str(space.holder))
    return Problem(problem.code, f"{problem.cause} {space.end_reason}".strip())


def apply(
    space: Space, event: Event, actor: Actor, question: Question | None, *, ask: Ask | None = None, why: str = ""
) -> Move | Still:
    """Carry out `event`. `question` is the space's pending one; `why` says why the space ends, if it does."""
    before = seat(space, question, actor)
    try:
        move = decide(event, before, force=isinstance(actor, Agent) and actor.may("force"))
    except Problem as problem:
        raise with_context(problem, space, question) from None
    if isinstance(move, Still):
        return move

    detail: dict[str, Any] = (
        {"forced": True, "from": space.holder and space.holder.username} if intrudes(move, before) else {}
    )
    update(space, **changes(space, move, actor, ask, why))
    news = []
    if move.ends and question:
        end_question(question, move.ends, actor)
        news.append({"type": "question_closed", "question": shapes.question(question)})
    if move.asks and ask:
        question = open_question(space, ask)
    if move.asks or move.ends:
        follow_questions(space.task)
    if (space.ownership, space.state) != (before.ownership, before.state):
        news.append({"type": "control_changed", "space": space.id, "task": space.task_id, **shapes.control(space)})
    if news:
        tell_agent(space.agent_id, *news, about=space)
    if question:
        question.space = space
    if not space.is_open:
        detail["why"] = why
    audit(f"space.{event}", actor, question or space, **seat_in_words(space), **detail)
    return move


def seat_in_words(space: Space) -> dict[str, Any]:
    """From these, the audit trail alone can say who had control at any moment."""
    return {"ownership": space.ownership, "state": space.state, "holder": space.holder and space.holder.username}


def update(space: Space, **fields: Any) -> None:
    """Begin a new epoch, on the condition that nobody else has."""
    old = Space.objects.filter(pk=space.pk, epoch=space.epoch)
    fields["epoch"] = space.epoch + 1
    if not old.update(**fields):
        raise RuntimeError(f"{space.id} changed while its conversation was locked")
    for name, value in fields.items():
        setattr(space, name, value)
    events.publish(events.HOSTING, space=copy.copy(space))


def changes(space: Space, move: Move, actor: Actor, ask: Ask | None, why: str) -> dict[str, Any]:
    now = timezone.now()
    fields: dict[str, Any] = {"ownership": move.ownership or space.ownership, "state": move.state, "active_at": now}
    if move.holder is not Holder.UNCHANGED:
        fields |= {"holder": actor if move.holder is Holder.ACTOR else None, "holder_seen_at": now}
    if move.asks and ask:
        fields["secret_typing"] = ask.reason in SECRET_REASONS
    if move.ends is Ending.DONE:
        fields["has_free_read"] = True
    elif move.ends or move.ownership is Ownership.AGENT:
        fields["abandoned_at"] = space.epoch + 1
    if move.ends is Ending.CANCELLED:
        fields["keeps_login"] = False  # Somebody who signs in and then cancels has not agreed to leave a login.
    if move.state is not State.OPEN:
        fields |= {"ended_at": now, "end_reason": why}
    return fields


def open_question(space: Space, ask: Ask) -> Question:
    question = Question(
        conversation_id=space.conversation_id,
        task_id=space.task_id,
        space=space,
        kind=ask.kind,
        reason=ask.reason,
        instruction=ask.instruction,
        assignee=ask.assignee,
        site=space.site,
    )
    if ask.kind != Question.Kind.TAKEOVER:
        question.expires_at = question.created_at + ask.timeout
    question.escalates_at = escalation_time(question)
    question.save(force_insert=True)
    if ask.kind != Question.Kind.TAKEOVER:
        notices.announce("question.asked", question)
    return question


def escalation_time(question: Question) -> datetime | None:
    """After the team's delay, or halfway to the deadline, so that the team has time left to answer."""
    if rights.addressee(question.space, question) is None:
        return None
    now, delay = timezone.now(), question.space.team.escalate_after
    return now + (min(delay, (question.expires_at - now) / 2) if question.expires_at else delay)


def end_question(question: Question, ending: Ending, actor: Actor) -> None:
    question.status, question.ended_at, question.escalates_at = ending, timezone.now(), None
    question.answered_by = actor if isinstance(actor, User) else None
    question.save(update_fields=["status", "ended_at", "escalates_at", "answered_by"])
    waited = (question.ended_at - question.created_at).total_seconds()
    transaction.on_commit(lambda: metrics.TIME_TO_ANSWER.labels(ending).observe(waited))


def follow_questions(task: Task) -> None:
    """A live task is waiting exactly while it has a pending question."""
    asking = Question.objects.filter(task=task.pk, ended_at=None).exists()
    status = Task.Status.WAITING if asking else Task.Status.RUNNING
    if Task.objects.filter(pk=task.pk, ended_at=None).update(status=status):
        task.status = status
