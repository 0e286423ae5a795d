"""What a person does with a space's control."""

from datetime import timedelta

from django.utils import timezone

from handover import limits, rights, selectors
from handover.actions import moves, spaces, tasks
from handover.actions.base import audit, changing, changing_space, require_live
from handover.actions.moves import Ask
from handover.control import Event, Ownership
from handover.errors import Problem
from handover.models import AuditEntry, Question, Role, Space, Task, User

ANSWERS = {"done": Question.Status.DONE, "cancel": Question.Status.CANCELLED}
EXTENSION = timedelta(hours=1)
WATCH_NOTED = timedelta(minutes=10)


def take_control(*, user: User, space: Space) -> Space:
    with changing_space(space) as space:
        seat(user, space, space.pending_question())
    return space


def claim(*, user: User, question: Question) -> Question:
    with changing_space(question.space) as space:
        question.refresh_from_db()
        require_pending(question)
        seat(user, space, question)
    question.space = space
    return question


def seat(user: User, space: Space, question: Question | None) -> None:
    if space.holder_id == user.pk:
        return
    role = rights.require_role(user, space.team_id, *rights.WORKERS)
    if space.holder_id is None and not rights.may_claim(user, role, space, question):
        raise not_yours(space, question)
    moves.apply(space, Event.TAKE_CONTROL, user, question, ask=Ask(Question.Kind.TAKEOVER))


def answer(*, user: User, task_id: str, question_id: str, action: str) -> tuple[Question, bool]:
    """Done or Cancel: the question, and whether this call ended it. The order of the checks is part of the API."""
    asked = Question.objects.filter(pk=question_id)
    conversation_id = next(
        (found for found, task in asked.values_list("conversation", "task") if task == task_id), None
    )
    with changing(conversation_id or ""):
        question = next(iter(asked.select_related("space__task")), None) if conversation_id else None
        role = question and selectors.role(user, question.space.team_id)
        if not question or not role:
            raise Problem("not_found", f"That task has no question {question_id!r}.")
        space = question.space
        if question.status == ANSWERS[action] and question.answered_by_id == user.pk:
            return question, False
        if not rights.may_answer(user, role, space, question, cancel=action == "cancel"):
            raise not_yours(space, question)
        require_pending(question)
        require_live(space.task)
        if action == "done":
            moves.apply(space, Event.DONE, user, question)
            return question, True
        tasks.end_tree(space.task, Task.Status.CANCELLED, user)
        return Question.objects.select_related("space").get(pk=question_id), True


def release(*, user: User, space: Space) -> None:
    """The holder steps away, or a team admin frees the controls."""
    with changing_space(space) as space:
        if space.holder_id != user.pk:
            rights.require_role(user, space.team_id, Role.ADMIN)
        if space.holder_id:
            moves.apply(space, Event.RELEASE, user, space.pending_question())


def give_to_agent(*, user: User, space: Space) -> None:
    with changing_space(space) as space:
        require_say(user, space)
        if space.agent.revoked_at:
            raise Problem("forbidden", f"{space.agent} has been revoked.")
        spaces.return_to_agent(space, Event.GIVE, user)


def close_own_space(*, user: User, space: Space) -> None:
    with changing_space(space) as space:
        require_say(user, space, or_admin=True)
        if space.is_open and space.ownership != Ownership.USER:
            raise Problem("forbidden", "This space belongs to the agent. Stop its task instead.")
        spaces.close_space(actor=user, space=space, why=f"{user} closed it.")


def extend_deadline(*, user: User, space: Space) -> None:
    with changing_space(space) as space:
        require_say(user, space, or_admin=True)
        question = space.pending_question()
        if question is None or question.expires_at is None:
            raise Problem("question_closed", "No question with a deadline is pending in this space.")
        now = timezone.now()
        question.expires_at = min(max(question.expires_at, now) + EXTENSION, now + limits.LONGEST_DEADLINE)
        question.save(update_fields=["expires_at"])
        audit("question.extended", user, question)


def choose_keeping_login(*, user: User, space: Space, keep: bool) -> None:
    with changing_space(space) as space:
        require_say(user, space)
        Space.objects.filter(pk=space.pk).update(keeps_login=keep)
        audit("profile.accepted" if keep else "profile.declined", user, space)


def note_presence(*, user: User, space_id: str) -> None:
    now = timezone.now()
    Space.objects.filter(pk=space_id, holder=user).update(holder_seen_at=now, active_at=now)


def note_watching(*, user: User, space: Space) -> None:
    """Once in a while, so that a reload or a poor connection does not fill the audit trail."""
    recent = AuditEntry.objects.filter(person=user, team=space.team_id, created_at__gt=timezone.now() - WATCH_NOTED)
    if not recent.filter(action="space.watched", space=space).exists():
        audit("space.watched", user, space, quiet=True)


def require_say(user: User, space: Space, *, or_admin: bool = False) -> None:
    question = space.pending_question()
    if not rights.may_answer(user, selectors.role(user, space.team_id), space, question, cancel=or_admin):
        raise not_yours(space, question)


def require_pending(question: Question) -> None:
    if not question.pending:
        by = f" by {question.answered_by}" if question.answered_by else ""
        raise Problem("question_closed", f"This question is already {question.status}{by}.")


def not_yours(space: Space, question: Question | None) -> Problem:
    if space.holder:
        return Problem("forbidden", f"{space.holder} is at the controls.")
    if rights.addressee(space, question):
        return Problem("forbidden", f"This is for {(question and question.assignee) or space.task.owner}, or an admin.")
    return Problem("forbidden", "Only a team's admin or operator may do this.")
