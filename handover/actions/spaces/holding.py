"""What a person does with a space's control."""

from datetime import timedelta
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from handover import rights, selectors
from handover.actions import transitions
from handover.actions.base import audit, lock_conversation, lock_question, lock_space, require_live
from handover.actions.notices import notices
from handover.actions.questions import questions
from handover.actions.questions.questions import Ask
from handover.actions.spaces import sign_in_questions, spaces
from handover.actions.tasks import tasks
from handover.infra import events
from handover.models import AuditEntry, Question, Role, Space, Task, User
from handover.protocol import limits
from handover.protocol.control import Event, Ownership
from handover.protocol.errors import Problem, invalid

ANSWERS = {"done": Question.Status.DONE, "cancel": Question.Status.CANCELLED}
AUDIT_WATCHING_EVERY = timedelta(minutes=10)


def take_control(*, user: User, space: Space) -> Space:
    with lock_space(space) as space:
        make_holder(user, space, space.pending_question())
    return space


def claim(*, user: User, question: Question) -> tuple[Space, Question]:
    """Take the controls of the question's space, unless the question has ended."""
    with lock_question(question) as question:
        questions.require_pending(question)
        if question.space is None:
            raise Problem("not_found", "This question has no controls to take.")
        make_holder(user, question.space, question)
    return question.space, question


def make_holder(user: User, space: Space, question: Question | None) -> None:
    if space.holder_id == user.pk:
        return
    role = rights.require_role(user, space.team_id, *rights.WORKERS)
    if space.holder_id is None and not rights.may_claim(user, role, space.task, question):
        raise rights.not_yours(space.task, question, None)
    transitions.apply(space, Event.TAKE_CONTROL, user, question, ask=Ask(Question.Kind.TAKEOVER))


class Answered(NamedTuple):
    question: Question
    space: Space | None  # None for a question that takes no controls.
    ended_now: bool  # False if this person had already given this answer.
    must_carry_over: bool = False  # Nothing has changed yet: the sealed browser's login has to be moved first.


def answer(*, user: User, task_id: str, question_id: str, action: str, has_carried_over: bool = False) -> Answered:
    """Done or Cancel. The order of the checks decides which error a caller gets, so it is part of the API."""
    asked = Question.objects.filter(pk=question_id)
    conversation_id = next((id for id, task in asked.values_list("conversation", "task") if task == task_id), None)
    with lock_conversation(conversation_id or ""):
        question = next(iter(asked.select_related("space__task")), None) if conversation_id else None
        space = question.space if question else None
        if question and question.takes_a_reply and (role := selectors.role(user, question.conversation.team_id)):
            return Answered(question, None, ended_now=cancel_from_a_reply(user, role, question, action))
        if not question or not space or not (role := selectors.role(user, space.team_id)):
            raise Problem("not_found", f"That task has no question {question_id!r}.")
        if question.status == ANSWERS[action] and question.answered_by_id == user.pk:
            return Answered(question, space, ended_now=False)
        may = rights.may_manage if action == "cancel" else rights.may_answer
        if not may(user, role, space.task, question, space.holder_id if question.pending else None):
            raise rights.not_yours(space.task, question, space.holder)
        questions.require_pending(question)
        require_live(space.task)
        if action == "done" and space.hold.seal_epoch and not has_carried_over:
            return Answered(question, space, ended_now=False, must_carry_over=True)
        if action == "done":
            hand_back(space, question, user)
        else:
            tasks.end_tree(space.task, Task.Status.CANCELLED, user)
            question.refresh_from_db()
            space.refresh_from_db()
        return Answered(question, space, ended_now=True)


def cancel_from_a_reply(user: User, role: Role, question: Question, action: str) -> bool:
    """Done must never pass for a yes. Returns False if this person had cancelled it already."""
    if action == "done":
        raise invalid("action", "This question takes a reply, at POST /api/v1/questions/{id}/reply")
    if question.status == Question.Status.CANCELLED and question.answered_by_id == user.pk:
        return False
    if not rights.may_manage(user, role, question.task, question, None):
        raise rights.not_yours(question.task, question, None)
    questions.require_pending(question)
    tasks.end_tree(question.task, Task.Status.CANCELLED, user)
    question.refresh_from_db()
    return True


def hand_back(space: Space, question: Question, person: User | None, **detail: Any) -> None:
    transitions.apply(space, Event.DONE, person, question, **detail)
    if question.asked_by_check:  # No agent is waiting for this space.
        tasks.end_tree(space.task, Task.Status.DONE, person)
        space.refresh_from_db()


def note_sign(*, spaces: QuerySet[Space], epoch: int, shown: bool) -> None:
    """Start or stop the countdown of a hand-off that ends by itself. `spaces` finds one space, or none."""
    watched = spaces.filter(epoch=epoch)
    if (space := watched.first()) and space.hold.done_when:
        with lock_conversation(space.conversation_id):
            watched.update(done_at=timezone.now() + limits.DONE_COUNTDOWN if shown else None)
            events.publish(space.conversation_id)


def end_by_sign(space: Space) -> None:
    if question := space.pending_question():
        hand_back(space, question, space.holder, by_sign=True)


def stop_countdown(*, user: User, space: Space) -> None:
    """The person is not finished after all. The hand-off now ends only when they say so."""
    with lock_space(space) as space:
        require_permission(user, space)
        transitions.amend_hold(space, done_when=None)
        audit("space.countdown_stopped", user, space)


def release(*, user: User, space: Space) -> None:
    """The holder steps away, or a team admin frees the controls."""
    with lock_space(space) as space:
        if space.holder_id != user.pk:
            rights.require_role(user, space.team_id, Role.ADMIN)
        if space.holder_id:
            release_holder(space, user)


def release_holder(space: Space, actor: User | None) -> None:
    """Take the controls from the holder, and look for somebody else, since the agent is still waiting."""
    question, holder_id = space.pending_question(), space.holder_id
    transitions.apply(space, Event.RELEASE, actor, question)
    if question and question.kind == Question.Kind.TAKEOVER:
        questions.offer_to_team(question, not_telling=holder_id if actor else None)
    elif question:
        notices.push_again(question, not_telling=holder_id if actor else None)
        if question.asked_by_check:
            sign_in_questions.detach_space(question, space)


def give_back(*, user: User, space: Space) -> Space:
    """Undo an unasked take-over: the agent carries on with its task, and no login is saved."""
    with lock_space(space) as space:
        require_permission(user, space)
        if (question := space.pending_question()) and not question.is_unasked_takeover:
            raise Problem("question_pending", f"{space.agent} has asked for something. Press Done when that is done.")
        transitions.apply(space, Event.GIVE_BACK, user, question)
    return space


def give_to_agent(*, user: User, space: Space) -> Space:
    with lock_space(space) as space:
        require_permission(user, space)
        if space.agent.revoked_at:
            raise Problem("forbidden", f"{space.agent} has been revoked.")
        spaces.return_to_agent(space, Event.GIVE, user)
    return space


def close_own_space(*, user: User, space: Space) -> Space:
    with lock_space(space) as space:
        require_permission(user, space, or_admin=True)
        if space.is_open and space.ownership != Ownership.USER:
            raise Problem("forbidden", "This space belongs to the agent. Stop its task instead.")
        return spaces.close_space(actor=user, space=space, why=f"{user} closed it.")


def choose_keeping_login(*, user: User, space: Space, keep: bool) -> None:
    with lock_space(space) as space:
        require_permission(user, space)
        Space.objects.filter(pk=space.pk).update(keeps_login=keep)
        audit("profile.accepted" if keep else "profile.declined", user, space)


def note_presence(*, user: User, space_id: str) -> None:
    """The holder has just done something. Having the page open does not count, since a tab is easily forgotten."""
    now = timezone.now()
    Space.objects.filter(pk=space_id, holder=user).update(holder_seen_at=now, active_at=now)


def note_watching(*, user: User, space: Space) -> None:
    """Audit that this person watched, at most every ten minutes, so that reconnecting does not fill the trail."""
    recent = AuditEntry.objects.filter(
        person=user, team=space.team_id, created_at__gt=timezone.now() - AUDIT_WATCHING_EVERY
    )
    if not recent.filter(action="space.watched", space=space).exists():
        audit("space.watched", user, space, quiet=True)


def require_permission(user: User, space: Space, *, or_admin: bool = False) -> None:
    """Refuse unless this person holds the space, or nobody does and they could. `or_admin` lets any admin through."""
    question, may = space.pending_question(), rights.may_manage if or_admin else rights.may_answer
    if not may(user, selectors.role(user, space.team_id), space.task, question, space.holder_id):
        raise rights.not_yours(space.task, question, space.holder)
