"""Which person or agent may do what. The control table says what a space's state allows; this says to whom."""

from handover import selectors
from handover.models import Agent, Credential, Profile, Question, Role, Space, Task, User
from handover.protocol.errors import Problem

WORKERS = (Role.ADMIN, Role.OPERATOR)


def require_role(user: User, team_id: int, *roles: Role) -> Role:
    role = selectors.role(user, team_id)
    if role is None or role not in roles:
        raise Problem("forbidden", f"Only a team's {' or '.join(roles)} may do this.")
    return role


def require_admin(actor: User | Agent | None, team_id: int) -> None:
    """Let through an admin of the team, a superuser, and the server itself (None), as in a management command."""
    if isinstance(actor, Agent):
        raise Problem("forbidden", "Only a team's admin may do this.")
    if actor and not actor.is_superuser:
        require_role(actor, team_id, Role.ADMIN)


def require_agent_permission(agent: Agent, permission: str, what: str) -> None:
    if not agent.may(permission):
        raise Problem("forbidden", f"{what} needs the {permission} permission, which this agent does not have.")


def require_no_read_limit(task: Task, what: str) -> None:
    """For anything that runs an agent's code, which could read the page without being counted."""
    if task.budgets:
        raise Problem("forbidden", f"A task with a read limit cannot use {what}. Use snapshot.")


def asked(task: Task, question: Question | None) -> int | None:
    """The id of the person who was asked by name: the question's assignee, or else the task's owner."""
    return (question.assignee_id if question else None) or task.owner_id


def addressee(task: Task, question: Question | None) -> int | None:
    """The id of the one person whom it is for now, or None if it is for the whole team."""
    return None if question and question.for_team else asked(task, question)


def may_claim(user: User, role: Role | None, task: Task, question: Question | None) -> bool:
    return role == Role.ADMIN or (role == Role.OPERATOR and addressee(task, question) in (None, user.pk))


def may_answer(user: User, role: Role | None, task: Task, question: Question | None, holder_id: int | None) -> bool:
    """The person who holds the controls may. If nobody does, so may anyone who could claim them."""
    if holder_id is None:
        return may_claim(user, role, task, question)
    return role in WORKERS and holder_id == user.pk


def may_manage(user: User, role: Role | None, task: Task, question: Question | None, holder_id: int | None) -> bool:
    """Whether they may cancel, pass on or extend it. An admin may, even while somebody else holds the controls."""
    return role == Role.ADMIN or may_answer(user, role, task, question, holder_id)


def not_yours(task: Task, question: Question | None, holder: User | None) -> Problem:
    """The refusal for a person who may not claim, answer or manage. It names whoever may."""
    if holder:
        return Problem("forbidden", f"{holder} is at the controls.")
    if addressee(task, question):
        return Problem("forbidden", f"This is for {(question and question.assignee) or task.owner}, or an admin.")
    return Problem("forbidden", "Only a team's admin or operator may do this.")


def may_stop(user: User, role: Role | None, owner_id: int | None) -> bool:
    return role == Role.ADMIN or (role == Role.OPERATOR and owner_id in (None, user.pk))


def claims_by_touch(user: User, role: Role | None, space: Space, question: Question | None) -> bool:
    """Whether this person's first click or key in the viewer claims the question."""
    unclaimed = question is not None and space.holder_id is None and not question.unattended_until
    return unclaimed and role in WORKERS and asked(space.task, question) == user.pk


def may_share_profile(role: Role | None) -> bool:
    return role == Role.ADMIN


def may_change_profile(user: User, role: Role | None, profile: Profile) -> bool:
    """Whether they may forget or remove it, go back in it, or import into it. An empty one is any worker's."""
    return role == Role.ADMIN or user in profile.signed_in_by.all() or (role in WORKERS and not profile.saved_at)


def may_change_credential(user: User, role: Role | None, credential: Credential) -> bool:
    return role == Role.ADMIN or (role in WORKERS and credential.added_by_id == user.pk)


def may_seal(space: Space, question: Question | None) -> bool:
    """Whether whoever may answer this ordinary hand-off may turn it into a sealed one."""
    is_for_a_login = question is not None and question.reason == Question.Reason.AUTH
    return is_for_a_login and not space.sealed_at and space.agent.sealed != Agent.Sealing.NEVER


def may_unseal(role: Role | None, space: Space) -> bool:
    return bool(space.sealed_at) and (role == Role.ADMIN or space.agent.sealed != Agent.Sealing.ALWAYS)
