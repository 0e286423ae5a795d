"""Answering the question that a dead login becomes. It has a browser only while somebody is signing in."""

from handover import rights, selectors
from handover.actions import tasks, transitions
from handover.actions.base import lock_question
from handover.actions.questions import require_pending
from handover.actions.spaces import sign_when_sealed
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
            transitions.apply(space, Event.HAND_OFF, None, question)
            sign = question.login_check.sign
            seal = {"sealed_at": space.epoch + 1, "done_when": sign_when_sealed(sign)} if question.sealed else {}
            transitions.update(space, **{"secret_typing": True, "done_when": sign} | seal)
    return question


def detach_space(question: Question, space: Space) -> None:
    """Its person has left. The question may wait for days, and its browser would keep an agent from having one."""
    question.space, question.has_turn = None, False
    question.save(update_fields=["space", "has_turn"])
    transitions.apply(space, Event.CLOSE, None, None, why="Nobody was signing in.")
    if question.login_check_id is None:  # Its check was removed in the meantime.
        tasks.end_tree(space.task, Task.Status.CANCELLED, None)
