"""Answering the question that a dead login becomes. It has a browser only while somebody is signing in."""

from handover import rights, selectors
from handover.actions import transitions
from handover.actions.base import lock_question
from handover.actions.questions.questions import Ask, require_pending, update_attempt
from handover.actions.spaces.spaces import sealed_if_due
from handover.actions.tasks import tasks
from handover.models import Question, Space, Task, User
from handover.protocol.control import Event


def require_may_take(*, user: User, question: Question) -> None:
    require_pending(question)
    if not rights.may_claim(user, selectors.role(user, question.conversation.team_id), question.task, question):
        raise rights.not_yours(question.task, question, None)


def attach_space(*, question: Question, space: Space) -> Question:
    """Make a new space the question's own, as if its agent had handed it off."""
    with lock_question(question) as question:
        require_pending(question)
        if question.space is None and question.login_check:
            question.space = space = Space.objects.select_related("task").get(pk=space.pk)
            question.save(update_fields=["space"])
            ask = Ask(
                question.kind, reason=question.reason, done_when=question.login_check.sign, sealed=question.sealed
            )
            transitions.apply(space, Event.HAND_OFF, None, question, ask=sealed_if_due(ask, space))
    return question


def detach_space(question: Question, space: Space) -> None:
    """Its person has left. The question may wait for days, and its browser would keep an agent from having one."""
    question.space = None
    question.save(update_fields=["space"])
    update_attempt(question, holds_credential=False)
    transitions.apply(space, Event.CLOSE, None, None, why="Nobody was signing in.")
    if question.login_check_id is None:  # Its check was removed in the meantime.
        tasks.end_tree(space.task, Task.Status.CANCELLED, None)
