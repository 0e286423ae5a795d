"""Which person may do what. The control table says what a state allows; this says to whom."""

from handover import selectors
from handover.errors import Problem
from handover.models import Question, Role, Space, User

WORKERS = (Role.ADMIN, Role.OPERATOR)


def require_role(user: User, team_id: int, *roles: Role) -> Role:
    role = selectors.role(user, team_id)
    if role is None or role not in roles:
        raise Problem("forbidden", f"Only a team's {' or '.join(roles)} may do this.")
    return role


def asked(space: Space, question: Question | None) -> int | None:
    """The id of the person who was asked by name, if anyone was."""
    return (question.assignee_id if question else None) or space.task.owner_id


def addressee(space: Space, question: Question | None) -> int | None:
    """The same, unless it has become the whole team's."""
    return None if question and question.for_team else asked(space, question)


def may_claim(user: User, role: Role | None, space: Space, question: Question | None) -> bool:
    return role == Role.ADMIN or (role == Role.OPERATOR and addressee(space, question) in (None, user.pk))


def may_answer(user: User, role: Role | None, space: Space, question: Question | None, *, cancel: bool) -> bool:
    holder = space.holder_id if question is None or question.pending else None
    if role not in WORKERS:
        return False
    if holder is None:
        return may_claim(user, role, space, question)
    return holder == user.pk or (cancel and role == Role.ADMIN)


def may_stop(user: User, role: Role | None, owner_id: int | None) -> bool:
    return role == Role.ADMIN or (role == Role.OPERATOR and owner_id in (None, user.pk))


def claims_by_touch(user: User, role: Role | None, space: Space, question: Question | None) -> bool:
    """Whether this person's first click or key in the viewer claims the question."""
    unclaimed = question is not None and space.holder_id is None
    return unclaimed and role in WORKERS and asked(space, question) == user.pk
