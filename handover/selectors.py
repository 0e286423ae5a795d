"""Reads. Each takes whoever is looking, and finds only what they may see."""

import unicodedata
from typing import TypeVar

from django.db.models import Model, QuerySet

from handover.errors import Problem, invalid
from handover.models import (
    Agent,
    Conversation,
    File,
    Membership,
    Profile,
    Question,
    Role,
    Space,
    Task,
    Team,
    User,
)

M = TypeVar("M", bound=Model)


def one(rows: QuerySet[M], id: str) -> M:
    """Something of another agent's or team's looks the same as something that does not exist."""
    try:
        return rows.get(pk=id)
    except rows.model.DoesNotExist:  # type: ignore[attr-defined]
        raise Problem("not_found", f"There is no {rows.model._meta.verbose_name} {id[:100]!r}.") from None


def plain_name(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip())


# What an agent sees


def agent_tasks(agent: Agent) -> QuerySet[Task]:
    return Task.objects.filter(agent=agent).select_related("owner")


def agent_spaces(agent: Agent) -> QuerySet[Space]:
    return Space.objects.filter(agent=agent)


def agent_space(agent: Agent, id_or_name: str) -> Space:
    """By id; or the open space of that name, else the newest. No name is used again while a space has it open."""
    spaces = agent_spaces(agent).select_related("task")
    if id_or_name.startswith(f"{Space.prefix}_"):
        return one(spaces, id_or_name)
    if space := spaces.filter(name=plain_name(id_or_name)).order_by("-created_at").first():
        return space
    raise Problem("not_found", f"There is no space {id_or_name[:100]!r}. Open it with POST /api/v1/spaces.")


def agent_questions(agent: Agent) -> QuerySet[Question]:
    return Question.objects.filter(space__agent=agent).select_related("space", "answered_by", "assignee")


def agent_files(agent: Agent) -> QuerySet[File]:
    return File.objects.filter(space__agent=agent)


def agent_profile(agent: Agent, name: str) -> Profile | None:
    profiles = Profile.objects.filter(team=agent.team_id, name=name)
    own, shared = profiles.filter(agent=agent).first(), profiles.filter(shared=True).first()
    # Merely asking for a name makes a profile, which must not hide one that is shared later.
    return own if own and (not shared or own.signed_in_by.exists()) else shared


def teammate(team_id: int, username: str, *, field: str) -> User:
    """A person who can answer for this team."""
    name = unicodedata.normalize("NFKC", username.strip().removeprefix("@"))
    members = Membership.objects.filter(team=team_id, user__is_active=True, user__username__iexact=name)
    if (member := members.select_related("user").first()) is None:
        raise invalid(field, f"Nobody on this team is called {name!r}")
    if member.role == Role.VIEWER:
        raise invalid(field, f"{member.user} is a viewer, and cannot take the controls")
    return member.user


# What a person sees


def teams(user: User) -> QuerySet[Team]:
    return Team.objects.filter(memberships__user=user)


def role(user: User, team_id: int) -> Role | None:
    found = Membership.objects.filter(user=user, user__is_active=True, team=team_id).values_list("role", flat=True)
    return next(map(Role, found), None)


def agents(user: User) -> QuerySet[Agent]:
    return Agent.objects.filter(team__memberships__user=user, revoked_at=None)


def conversations(user: User) -> QuerySet[Conversation]:
    return Conversation.objects.filter(team__memberships__user=user).select_related("agent")


def tasks(user: User) -> QuerySet[Task]:
    return Task.objects.filter(conversation__team__memberships__user=user)


def spaces(user: User) -> QuerySet[Space]:
    return Space.objects.filter(team__memberships__user=user)


def questions(user: User) -> QuerySet[Question]:
    return Question.objects.filter(space__team__memberships__user=user)


def files(user: User) -> QuerySet[File]:
    return File.objects.filter(space__team__memberships__user=user)


def profiles(user: User) -> QuerySet[Profile]:
    return Profile.objects.filter(team__memberships__user=user).defer("sealed")
