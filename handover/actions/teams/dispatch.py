"""Passing a pending question on, extending it, and what happens when nobody comes in time."""

from datetime import datetime

from django.db.models import Q
from django.utils import timezone

from handover import rights, selectors
from handover.actions import transitions
from handover.actions.base import Actor, lock_conversations, lock_question
from handover.actions.questions import questions
from handover.actions.tasks import tasks
from handover.models import GuestLink, Question, Space, Task, User
from handover.protocol.control import Ending, Event, State
from handover.protocol.errors import Problem


def reassign(*, user: User, question: Question, assignee: User | None) -> None:
    """Pass it to a teammate or, with no assignee, to the whole team. Anyone else who held its space is released."""
    with lock_question(question) as question:
        require_may_manage(user, question)
        questions.require_pending(question)
        if question.approvers:
            raise Problem("forbidden", "Its approval rule says who may approve it, so it cannot be passed on.")
        if (space := question.space) and space.holder_id and space.holder != assignee:
            transitions.apply(space, Event.RELEASE, user, question)
        question.assignee = assignee
        questions.redirect(question, "question.reassigned", user, to_team=assignee is None, not_telling=user.pk)


def extend_deadline(*, user: User, question: Question) -> None:
    with lock_question(question) as question:
        require_may_manage(user, question)
        questions.extend(question, user)


def require_may_manage(user: User, question: Question) -> None:
    role, holder = selectors.role(user, question.conversation.team_id), question.holder
    if not rights.may_manage(user, role, question.task, question, holder.pk if holder else None):
        raise rights.not_yours(question.task, question, holder)


def expire_overdue(*, now: datetime) -> None:
    overdue = Question.objects.filter(ended_at=None, held_since=None, expires_at__lte=now)
    for found in overdue:
        with lock_question(found) as question:
            if not overdue.filter(pk=question.pk).exists():
                continue
            if question.space:
                transitions.apply(question.space, Event.DEADLINE, None, question)
            else:
                questions.end_and_tell(question, Ending.EXPIRED, None)
            if question.asked_by_check:
                tasks.end_tree(question.task, Task.Status.FAILED, None)


def escalate_overdue(*, now: datetime) -> None:
    overdue = Question.objects.filter(escalates_at__lte=now, held_since=None)
    for found in overdue:
        with lock_question(found) as question:
            if overdue.filter(pk=question.pk).exists():
                first_asked = rights.asked(question.task, question)
                questions.redirect(question, "question.escalated", None, to_team=True, not_telling=first_asked)


def unassign_person(*, actor: Actor, person: User, team_ids: list[int]) -> None:
    """They can no longer answer for these teams, so what they held, owned or were asked goes back to the team."""
    held = Space.objects.filter(team__in=team_ids, state=State.OPEN, holder=person)
    asked = selectors.pending_questions(team_ids).filter(
        Q(assignee=person) | Q(assignee=None, task__owner=person) | Q(space__holder=person)
    )
    # A task that has ended can still have a space that it left open for its owner.
    owned = Task.objects.filter(Q(ended_at=None) | Q(spaces__state=State.OPEN), agent__team__in=team_ids, owner=person)
    locked = {id for rows in (held, asked, owned) for id in rows.values_list("conversation", flat=True)}
    lock_conversations(locked)

    to_pass_on = list(asked.filter(conversation__in=locked).values_list("pk", flat=True))
    for space in held.filter(conversation__in=locked):
        transitions.apply(space, Event.RELEASE, actor, space.pending_question())
    for question in Question.objects.filter(pk__in=to_pass_on):
        question.assignee = None
        questions.redirect(question, "question.reassigned", actor, to_team=True, not_telling=person.pk)
    owned.update(owner=None)
    links = GuestLink.objects.filter(made_by=person, revoked_at=None, question__conversation__team__in=team_ids)
    links.update(revoked_at=timezone.now())
