"""Reads. Each takes whoever is looking, and finds only what they may see."""

import unicodedata
from collections.abc import Iterable
from datetime import datetime
from typing import Any, TypeVar

from django.conf import settings
from django.db import connection
from django.db.models import Count, Exists, Max, Model, OuterRef, Q, QuerySet
from django.utils import timezone

from handover.models import (
    Agent,
    ApprovalRule,
    Conversation,
    Credential,
    File,
    GuestLink,
    Invitation,
    Membership,
    Profile,
    Question,
    Replay,
    Role,
    Space,
    Step,
    Task,
    Team,
    TrustedOrigin,
    User,
    Webhook,
)
from handover.models.base import ID_LIKE
from handover.protocol.errors import Problem, invalid
from handover.protocol.vaults import Vault

M = TypeVar("M", bound=Model)


def get_or_404(rows: QuerySet[M], id: str) -> M:
    """The row with this id. `rows` is limited to the caller's own, so somebody else's looks as if it did not exist."""
    try:
        return rows.get(pk=id.replace("\0", "?"))  # PostgreSQL refuses even to look for a NUL.
    except rows.model.DoesNotExist:  # type: ignore[attr-defined]
        raise Problem("not_found", f"There is no {rows.model._meta.verbose_name} {id[:100]!r}.") from None


def plain_name(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip().replace("\0", "\x01"))


def url_name(text: str, field: str) -> str:
    """Check and normalise the name of a space or a profile, which has to fit in a URL."""
    name = plain_name(text)
    if ID_LIKE.match(name):
        raise invalid(field, "A name may not begin like an id, with qst_, spc_ or tsk_")
    if "/" in name or not name.strip(".") or not name.isprintable():
        raise invalid(field, "A name goes in a URL, so it needs printable characters and no slash")
    return name


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().casefold()


def people_named(text: str) -> list[User]:
    """By username, and then by email address, whatever the letter case and the spaces around it."""
    if not (name := folded(text).removeprefix("@")) or "\0" in name:
        return []
    # SQLite knows the case of ASCII letters only, so the comparison is made here.
    likely = Q(username__iexact=name) | Q(email__iexact=name) if text.isascii() else Q()
    people = list(User.objects.filter(likely))
    return [each for field in ("username", "email") for each in people if folded(getattr(each, field)) == name]


def person_named(text: str) -> User | None:
    return next(iter(people_named(text)), None)


def others_named(text: str, user: User) -> list[User]:
    return [each for each in people_named(text) if each.pk != user.pk]


def open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=timezone.now())


def invitations_with_mail(team: Team) -> QuerySet[Invitation]:
    """Each has the `mail_status` and `mail_error` of its email, or None if there was none."""
    mail = team.deliveries.filter(invitation=OuterRef("pk"))
    found = open_invitations().filter(team=team).select_related("invited_by").order_by("-created_at")
    return found.annotate(mail_status=mail.values("status")[:1], mail_error=mail.values("error")[:1])


def names_of(ids: Iterable[int]) -> str:
    return " or ".join(User.objects.filter(pk__in=ids).order_by("username").values_list("username", flat=True))


def live_guest_links() -> QuerySet[GuestLink]:
    return GuestLink.objects.filter(revoked_at=None, question__ended_at=None)


def approval_rules(agent: Agent) -> QuerySet[ApprovalRule]:
    return ApprovalRule.objects.filter(Q(agents=None) | Q(agents=agent), team=agent.team_id)


# What an agent sees


def queued_tasks(agent: Agent) -> QuerySet[Task]:
    return Task.objects.filter(agent=agent, status=Task.Status.QUEUED, ended_at=None)


def agent_tasks(agent: Agent) -> QuerySet[Task]:
    return Task.objects.filter(agent=agent).select_related("owner")


def agent_task(agent: Agent, id: str) -> Task:
    return get_or_404(agent_tasks(agent), id)


def agent_spaces(agent: Agent) -> QuerySet[Space]:
    return Space.objects.filter(agent=agent)


def agent_space(agent: Agent, id_or_name: str) -> Space:
    """The space with this id, or the newest with this name. If one of that name is open, it is the newest."""
    spaces = agent_spaces(agent).select_related("task")
    if id_or_name.startswith(f"{Space.prefix}_"):
        return get_or_404(spaces, id_or_name)
    if space := spaces.filter(name=plain_name(id_or_name)).order_by("-created_at").first():
        return space
    raise Problem("not_found", f"There is no space {id_or_name[:100]!r}. Open it with POST /api/v1/spaces.")


def agent_questions(agent: Agent) -> QuerySet[Question]:
    return Question.objects.filter(task__agent=agent).select_related("space", "answered_by", "assignee")


def awaited_reply(space: Space) -> Question | None:
    """The oldest pending choice, text or approval of its task; or else its latest question, if that is such a one."""
    asked = Question.objects.filter(Q(space=space) | Q(task=space.task_id, kind__in=Question.TAKING_A_REPLY))
    found = asked.filter(ended_at=None).order_by("created_at").first() or asked.order_by("ended_at").last()
    return found if found and found.takes_a_reply else None


def agent_files(agent: Agent) -> QuerySet[File]:
    return File.objects.filter(space__agent=agent, sealed=False)


def agent_credentials(agent: Agent) -> QuerySet[Credential]:
    return agent.credentials.defer("shared_login")


def credentials_for_origin(agent: Agent, origin: str) -> list[Credential]:
    return [each for each in agent_credentials(agent).order_by("name") if origin in each.origins]


def agent_profile(agent: Agent, name: str) -> Profile | None:
    profiles = Profile.objects.filter(team=agent.team_id, name=name).defer("encrypted")
    own, shared = profiles.filter(agent=agent).first(), profiles.filter(shared=True).first()
    # Asking for a name is enough to make a profile. One that nobody has signed in to must not hide a shared one.
    return (
        own
        if own and (not shared or own.signed_in_by.exists() or own.versions.filter(cause="import").exists())
        else shared
    )


def agent_profiles(agent: Agent) -> QuerySet[Profile]:
    """For each name that the agent can use, the profile that it would get."""
    theirs = Profile.objects.filter(Q(agent=agent) | Q(shared=True), team=agent.team_id)
    twice = theirs.values("name").annotate(count=Count("pk")).filter(count__gt=1).values_list("name", flat=True)
    chosen = [profile.pk for name in twice if (profile := agent_profile(agent, name))]
    return (
        theirs.filter(~Q(name__in=list(twice)) | Q(pk__in=chosen))
        .defer("encrypted")
        .prefetch_related("signed_in_by", "checks")
    )


def teammate(team_id: int, name: str, *, field: str) -> User:
    """A person who can answer for this team, by their username or email address."""
    person = person_named(name)
    if person is None or (found := role(person, team_id)) is None:
        raise invalid(field, f"Nobody on this team is called {name.strip()!r}")
    if found == Role.VIEWER:
        raise invalid(field, f"{person} is a viewer, and cannot take the controls")
    return person


def workers(team_id: int) -> QuerySet[User]:
    roles = (Role.ADMIN, Role.OPERATOR)
    return User.objects.filter(memberships__team=team_id, memberships__role__in=roles, is_active=True)


# What a person sees


def teams(user: User) -> QuerySet[Team]:
    return Team.objects.filter(memberships__user=user)


def administered(user: User) -> QuerySet[Team]:
    return Team.objects.filter(memberships__user=user, memberships__role=Role.ADMIN)


def is_on_several_teams(user: User) -> bool:
    return user.memberships.count() > 1


def role(user: User, team_id: int) -> Role | None:
    found = Membership.objects.filter(user_id=user.pk, team_id=team_id).values_list("role", flat=True)
    return next(map(Role, found), None) if user.is_active else None


def roles(user: User) -> dict[int, Role]:
    """This person's role in each of their teams, by the team's id."""
    return {team: Role(role) for team, role in user.memberships.values_list("team", "role")}


def agents(user: User) -> QuerySet[Agent]:
    return Agent.objects.filter(team__memberships__user=user, revoked_at=None)


def agents_to_work_with(user: User) -> QuerySet[Agent]:
    """Those that this person may send a task to, or open a space for."""
    teams = user.memberships.filter(role__in=(Role.ADMIN, Role.OPERATOR)).values("team")
    return agents(user).filter(team__in=teams, is_demo=False).select_related("team")


def conversations(user: User) -> QuerySet[Conversation]:
    return Conversation.objects.filter(team__memberships__user=user).select_related("agent__team")


def tasks(user: User) -> QuerySet[Task]:
    return Task.objects.filter(conversation__team__memberships__user=user)


def tasks_to_replay(viewer: User | Agent) -> QuerySet[Task]:
    """Those that they know of. `rights.require_may_replay` says which of these they may replay."""
    if isinstance(viewer, Agent):
        return agent_tasks(viewer)
    return (Task.objects.all() if viewer.is_superuser else tasks(viewer)).select_related("agent")


def replays_in(conversation_id: str) -> QuerySet[Replay]:
    """The newest first."""
    found = Replay.objects.filter(task__conversation=conversation_id, step_count__gt=0)
    return found.select_related("task").order_by("-task__created_at")[:50]


def step(viewer: User | Agent, id: str) -> Step:
    own = tasks_to_replay(viewer).filter(pk=OuterRef("replay"))
    return get_or_404(Step.objects.filter(Exists(own)).select_related("picture", "replay__task__agent"), id)


def spaces(user: User) -> QuerySet[Space]:
    return Space.objects.filter(team__memberships__user=user)


def questions(user: User) -> QuerySet[Question]:
    return Question.objects.filter(conversation__team__memberships__user=user)


def pending_questions(team_ids: Iterable[int]) -> QuerySet[Question]:
    # With a join, SQLite would start from the teams' conversations and read all of them. Few questions are pending.
    ours = Conversation.objects.filter(pk=OuterRef("conversation"), team__in=team_ids)
    return Question.objects.filter(Exists(ours), ended_at=None).order_by("created_at")


def files(user: User) -> QuerySet[File]:
    return File.objects.filter(space__team__memberships__user=user)


def profiles(user: User) -> QuerySet[Profile]:
    return Profile.objects.filter(team__memberships__user=user).defer("encrypted")


def profile_uses(profiles: QuerySet[Profile]) -> list[Any]:
    """For each `profile` and each agent that has used it, when it `last` did."""
    return list(
        Space.objects.filter(profile__in=profiles)
        .values("profile", "agent__name", "agent__revoked_at")
        .annotate(last=Max("created_at"))
    )


def credentials(user: User) -> QuerySet[Credential]:
    return Credential.objects.filter(team__memberships__user=user).defer("shared_login")


def failing_webhooks(user: User) -> QuerySet[Webhook]:
    """Their own, and those of the teams that they administer."""
    return Webhook.objects.filter(Q(person=user) | Q(team__in=administered(user))).exclude(failure="")


def vaults_for(team_name: str) -> dict[str, Vault]:
    return {name: vault for name, vault in settings.VAULTS.items() if folded(team_name) in map(folded, vault.teams)}


def is_trusted(team_id: int, origin: str) -> bool:
    stored = Credential.objects.filter(team=team_id).values_list("origins", flat=True)
    return TrustedOrigin.objects.filter(team=team_id, origin=origin).exists() or any(origin in each for each in stored)


# What an idle server asks every second. These are raw SQL, because building a query costs more than running it.


def finds_a_row(query: str, *times: datetime) -> bool:
    with connection.cursor() as cursor:
        values = [connection.ops.adapt_datetimefield_value(time) for time in times]
        return bool(cursor.execute(f"{query} LIMIT 1", values).fetchone())


def is_any_due(model: type[Model], now: datetime) -> bool:
    """Whether any row's `due_at` has come."""
    return finds_a_row(f"SELECT 1 FROM {model._meta.db_table} WHERE due_at <= %s", now)


def may_need_sweeping(now: datetime) -> bool:
    """Whether a space is held or a time has come. If not, a sweep can only find a page that was left for a day."""
    query = """SELECT 1 FROM handover_question WHERE ended_at IS NULL AND (expires_at <= %s OR escalates_at <= %s)
        UNION ALL SELECT 1 FROM handover_space WHERE state = 'open'
        AND (holder_id IS NOT NULL OR done_at <= %s OR ownership = 'agent' AND active_at < %s)"""
    return finds_a_row(query, now, now, now, now - settings.IDLE_TIMEOUT)


def may_have_attempts_to_take_up(now: datetime) -> bool:
    query = """SELECT 1 FROM handover_question JOIN handover_credentialattempt ON question_id = id
        WHERE ended_at IS NULL AND (unattended_until < %s OR is_mended)"""
    return finds_a_row(query, now)
