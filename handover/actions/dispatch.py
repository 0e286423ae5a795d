"""Whom a pending question is for."""

from datetime import datetime

from handover import rights
from handover.actions import holding, moves, notices
from handover.actions.base import Actor, audit, changing_space
from handover.control import Event, State
from handover.errors import Problem
from handover.models import Question, Space, Task, User


def reassign(*, user: User, space: Space, assignee: User | None) -> None:
    """To a teammate; or, with none, to the whole team. Whoever held it lets go."""
    with changing_space(space) as space:
        holding.require_say(user, space, or_admin=True)
        if (question := space.pending_question()) is None:
            raise Problem("question_closed", "No question is pending in this space.")
        if space.holder_id and space.holder != assignee:
            moves.apply(space, Event.RELEASE, user, question)
        question.assignee = assignee
        redirect(question, space, "question.reassigned", user, to_team=assignee is None, but=user.pk)


def escalate_overdue(*, now: datetime) -> None:
    overdue = Question.objects.filter(escalates_at__lte=now, space__holder=None)
    for found in overdue.select_related("space"):
        with changing_space(found.space) as space:
            if question := overdue.filter(pk=found.pk).first():
                redirect(question, space, "question.escalated", None, to_team=True, but=rights.asked(space, question))


def take_work_from(*, actor: Actor, person: User, team_id: int) -> None:
    """They can no longer answer for this team, so what they held or were asked goes back to it."""
    for found in Space.objects.filter(team=team_id, state=State.OPEN):
        with changing_space(found) as space:
            question = space.pending_question()
            held = space.holder_id == person.pk
            if held:
                moves.apply(space, Event.RELEASE, actor, question)
            if question and (held or rights.asked(space, question) == person.pk):
                question.assignee = None
                redirect(question, space, "question.reassigned", actor, to_team=True, but=person.pk)
            Task.objects.filter(pk=space.task_id, owner=person).update(owner=None)
    Task.objects.filter(agent__team=team_id, owner=person, ended_at=None).update(owner=None)


def redirect(question: Question, space: Space, event: str, actor: Actor, *, to_team: bool, but: int | None) -> None:
    question.space, question.for_team = space, to_team
    question.escalates_at = moves.escalation_time(question)
    question.save(update_fields=["assignee", "for_team", "escalates_at"])
    audit(event, actor, question, to="the team" if to_team else str(question.assignee))
    notices.announce(event, question, but=but)
