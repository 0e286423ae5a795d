"""Which person or agent may do what. The control table says what a space's state allows; this says to whom."""

from handover import selectors
from handover.models import Agent, Credential, Invitation, Profile, Question, Role, Space, Task, TrustedOrigin, User
from handover.protocol.errors import Problem

VAULT_KEEPERS = (Role.ADMIN,)  # Whoever may point a credential at a vault can read any entry of it.
WORKERS = (Role.ADMIN, Role.OPERATOR)
RANKS = {Role.VIEWER: 0, Role.OPERATOR: 1, Role.ADMIN: 2}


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


def why_not_invited(invitation: Invitation, user: User | None) -> str:
    """Why this person, or with None a newcomer, may not use an invitation. It stays open for whoever may."""
    invited, role = selectors.person_named(invitation.email), user and selectors.role(user, invitation.team_id)
    if user and (user.pk == invitation.invited_by_id or (role and RANKS[role] >= RANKS[Role(invitation.role)])):
        return (
            f"This link is not for you, so it is still open. Pass it on to {invitation.email or 'your new teammate'}."
        )
    if invited and user is None:
        return f"{invitation.email} has an account already. Sign in to it, and you can join."
    if invited and invited != user:
        return f"This invitation is for {invitation.email}, and you are signed in as {user}."
    return ""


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


def is_waiting_for(user: User, task: Task, question: Question) -> bool:
    """Whether it is theirs by name. One that has escalated still is, but not one that was passed to the team."""
    if question.approvers:
        return user.pk in question.approvers
    return asked(task, question) == user.pk and (question.escalated or not question.for_team)


def may_claim(user: User, role: Role | None, task: Task, question: Question | None) -> bool:
    if question and question.approvers:
        return role in WORKERS and user.pk in question.approvers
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
    if question and question.approvers:
        return Problem("forbidden", f"Only {selectors.names_of(question.approvers)} may approve this.")
    if addressee(task, question):
        return Problem("forbidden", f"This is for {(question and question.assignee) or task.owner}, or an admin.")
    return Problem("forbidden", "Only a team's admin or operator may do this.")


def may_stop(user: User, role: Role | None, owner_id: int | None) -> bool:
    return role == Role.ADMIN or (role == Role.OPERATOR and owner_id in (None, user.pk))


def may_replay(user: User, role: Role | None, task: Task) -> bool:
    return user.is_superuser or role == Role.ADMIN or (role is not None and task.owner_id == user.pk)


def require_may_replay(viewer: User | Agent, task: Task) -> None:
    """An agent finds only its own tasks."""
    if isinstance(viewer, Agent):
        require_no_read_limit(task, "its replay")
    elif not may_replay(viewer, selectors.role(viewer, task.agent.team_id), task):
        raise Problem("forbidden", "Only the task's owner or a team admin may see its replay.")


def claims_by_touch(user: User, role: Role | None, space: Space, question: Question | None) -> bool:
    """Whether this person's first click or key in the viewer claims the question."""
    if question is None or space.holder_id is not None or question.is_unattended:
        return False
    return role in WORKERS and is_waiting_for(user, space.task, question)


def may_invite_a_guest(user: User, role: Role | None, question: Question) -> bool:
    """A guest at the controls keeps nobody from ending or replacing their link."""
    holder = question.holder
    return may_manage(user, role, question.task, question, holder.pk if holder and not holder.is_guest else None)


def why_no_guest(question: Question) -> str:
    """Why nobody may make a guest link for this question, if there is a reason."""
    if question.request:
        return "A request that an approval rule has paused is for a teammate to approve."
    if question.kind == Question.Kind.TAKEOVER:
        return "The agent has not asked for anything here."
    if is_sealed_for_a_guest(question):
        is_off = question.task.agent.sealing_policy == Agent.SealingPolicy.NEVER
        return "A guest's sign-in is sealed, and an admin has turned that off for this agent." if is_off else ""
    return "A guest cannot be given a desktop." if question.space and question.space.kind == "desktop" else ""


def is_sealed_for_a_guest(question: Question) -> bool:
    return question.sealed or question.reason == Question.Reason.AUTH


def may_share_profile(role: Role | None) -> bool:
    return role == Role.ADMIN


def may_change_profile(user: User, role: Role | None, profile: Profile) -> bool:
    """Whether they may forget or remove it, go back in it, or import into it. An empty one is any worker's."""
    return role == Role.ADMIN or (role in WORKERS and (not profile.saved_at or user in profile.signed_in_by.all()))


def may_change_credential(user: User, role: Role | None, credential: Credential) -> bool:
    if credential.vault:
        return role in VAULT_KEEPERS
    return role == Role.ADMIN or (role in WORKERS and credential.added_by_id == user.pk)


def guards_secrets(space: Space) -> bool:
    """Whether a secret should be kept out of the agent's own page, because the agent has run code there."""
    return space.has_run_code and space.agent.sealing_policy in (Agent.SealingPolicy.AUTO, Agent.SealingPolicy.ALWAYS)


def must_seal(space: Space, kind: str, reason: str) -> bool:
    """Under `auto`, help at a desktop stays there, since what asks for the password may be no page at all."""
    if reason != Question.Reason.AUTH:
        return False
    return space.agent.sealing_policy == Agent.SealingPolicy.ALWAYS or (
        guards_secrets(space) and kind != Question.Kind.BOX_HELP
    )


def may_distrust(user: User, role: Role | None, trusted: TrustedOrigin) -> bool:
    return role == Role.ADMIN or (role in WORKERS and trusted.person_id == user.pk)


def may_seal(space: Space, question: Question | None) -> bool:
    """Whether whoever may answer for this ordinary hold may turn it into a sealed one."""
    is_for_a_login = question is not None and question.reason == Question.Reason.AUTH
    is_allowed = not space.hold.seal_epoch and space.agent.sealing_policy != Agent.SealingPolicy.NEVER
    return is_allowed and (is_for_a_login or guards_secrets(space))


def may_unseal(role: Role | None, space: Space) -> bool:
    return bool(space.hold.seal_epoch) and (
        role == Role.ADMIN or space.agent.sealing_policy != Agent.SealingPolicy.ALWAYS
    )
