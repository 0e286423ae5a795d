"""Opening a space, for an agent or for a person, and replacing one that was lost."""

import asyncio
import contextlib
from collections.abc import Callable
from typing import Any, NamedTuple

from django.db import IntegrityError
from django.db.models import Q

from handover import rights, selectors, serializers
from handover.actions.base import require_live
from handover.actions.logins import login_versions, profiles
from handover.actions.spaces import holding, spaces
from handover.infra.db import db
from handover.models import Agent, Conversation, Profile, Space, Task, User
from handover.protocol.addresses import web_url
from handover.protocol.capacity import Opener
from handover.protocol.control import State
from handover.protocol.errors import Problem, invalid
from handover.protocol.host import Call, Json, Lease, Policy
from handover.serializers import SpaceJson
from handover.spaces.hosts import Hosts
from handover.usecases.caller import AgentCaller
from handover.usecases.paging import Page, page
from handover.usecases.spaces import control

CLOSING_SECONDS = 10  # A full host's ended spaces are waited for this long.


class Opened(NamedTuple):
    space: SpaceJson
    is_new: bool


async def list_spaces(caller: AgentCaller, *, limit: int, cursor: str = "") -> Page[SpaceJson]:
    """This agent's spaces, newest first."""
    rows = selectors.agent_spaces(caller.agent).select_related("holder", "profile").defer("profile__encrypted")
    return await db(page, rows, serializers.space, newest_first=True, cursor=cursor, limit=limit)


async def open_space(
    caller: AgentCaller, *, name: str, task: str = "", profile: str = "", kind: str = "", options: Json | None = None
) -> Opened:
    """Open a space, or get the open one of that name."""
    in_task = await db(selectors.agent_task, caller.agent, task) if task else None
    require_kind(caller.agent, kind)
    space, new = await find_or_open(
        caller.hosts,
        agent=caller.agent,
        name=name,
        task=in_task,
        profile=profile,
        kind=kind,
        options=options,
        by_agent=True,
    )
    return Opened(await control.get_space(caller, space), new)


async def reopen_space(caller: AgentCaller, lost: Space) -> Opened:
    """Replace a lost space by a new one of the same name, from its profile and at its last address."""
    require_kind(caller.agent, lost.kind)
    space, new = await find_or_open(caller.hosts, by_agent=True, **await db(same_as, lost))
    if new and lost.last_url:
        with contextlib.suppress(Problem):  # The agent's next look at the page says what went wrong.
            await caller.hosts.of(space).call(space.lease, Call("navigate", {"url": lost.last_url}))
    return Opened(await control.get_space(caller, space), new)


async def open_for_person(hosts: Hosts, *, user: User, agent: Agent, name: str, url: str, profile: str) -> Space:
    """Open a space that is this person's until they give it to the agent, so that they can sign in ahead of time."""
    await db(rights.require_role, user, agent.team_id, *rights.WORKERS)
    name, profile = selectors.url_name(name, "name"), profile and selectors.url_name(profile, "profile")
    return await open_held(hosts, user, web_url(url), {"agent": agent, "name": name, "profile": profile})


async def reopen_for_person(hosts: Hosts, *, user: User, space: Space) -> Space:
    await db(holding.require_permission, user, space)
    return await open_held(hosts, user, space.last_url, await db(same_as, space))


def require_kind(agent: Agent, kind: str) -> None:
    if kind == "desktop":
        rights.require_agent_permission(agent, "desktop", "A desktop")


def same_as(lost: Space) -> Json:
    """The arguments of `find_or_open` for a space that replaces this one."""
    if lost.state != State.LOST:
        raise invalid("space", f"Only a lost space can be reopened, and this one is {lost.state}")
    task, profile = None if lost.task.ended else lost.task, lost.profile.name if lost.profile else ""
    return {
        "agent": lost.agent,
        "name": lost.name,
        "task": task,
        "conversation": lost.conversation,
        "profile": profile,
        "kind": lost.kind,
        "options": lost.options,
    }


async def open_held(hosts: Hosts, person: User, url: str, about: Json) -> Space:
    space, new = await find_or_open(hosts, person=person, **about)
    if not new:
        raise invalid("name", f"{about['agent']} already has an open space of that name")
    await hosts.wait_for_host(space)
    if url:
        await hosts.of(space).visit(space.id, url)
    return space


async def find_or_open(
    hosts: Hosts,
    *,
    agent: Agent,
    name: str,
    task: Task | None = None,
    profile: str = "",
    kind: str = "",
    options: Json | None = None,
    person: User | None = None,
    conversation: Conversation | None = None,
    leave_out: Callable[[str, Any], bool] | None = None,
    by_agent: bool = False,
) -> tuple[Space, bool]:
    """Start the browser before writing the Space row, so that a failed launch leaves no row behind.

    `leave_out` chooses entries of the profile that the browser is not given.
    """

    def find() -> Space | None:
        return spaces.find_open_space(
            agent=agent, name=name, task=task, profile=profile, kind=kind, options=options or {}
        )

    async with hosts.lock((agent.id, name)):
        if space := await db(find):
            return space, False
        if task:
            require_live(task)
        saved = await db(profiles.use_profile, agent=agent, name=profile) if profile else None
        login, preferred_hosts = await freshest_login(hosts, saved, kind) if saved else (None, [])
        if login and leave_out:
            entries = login["login"]["entries"]
            login["login"]["entries"] = {key: value for key, value in entries.items() if not leave_out(key, value)}
        id, chosen = Space.new_id(), with_remembered(options or {}, saved, kind)
        opener = await db(opener_for, agent, task, by_agent=by_agent)
        host = await start_browser(
            hosts, Lease(id), await hosts.policy(agent), login, kind or "browser", chosen, preferred_hosts, opener
        )
        about: Json = {"id": id, "name": name, "kind": kind or "browser", "host": host, "options": chosen}
        about |= {"task": task, "conversation": conversation, "person": person}
        try:
            return await db(spaces.record_space, agent=agent, profile=saved, **about), True
        except Exception as error:
            # If the database went away during the commit, the row may exist after all. The reconciler finds out.
            if not (isinstance(error, Problem) and error.code == "unavailable"):
                await hosts.fleet[host].close(id)
            if isinstance(error, IntegrityError) and (space := await db(find)):  # Another process was quicker.
                return space, False
            raise


def opener_for(agent: Agent, task: Task | None, *, by_agent: bool) -> Opener:
    """A space that the server opens to renew a login with a stored credential counts as the agent's."""
    others = Agent.objects.filter(revoked_at=None, is_demo=False).exclude(team=agent.team_id)
    is_person = not by_agent and not (
        task and task.questions.filter(credential_attempt__unattended_until__isnull=False).exists()
    )
    return Opener(agent.team_id, others.order_by().values("team").distinct().count(), is_person)


async def freshest_login(hosts: Hosts, profile: Profile, kind: str = "") -> tuple[Json, list[str]]:
    """A seed with all that the profile's spaces have changed so far, and the hosts on which some are still open."""
    others = await db(lambda: list(login_versions.open_spaces(profile)))
    await hosts.save_logins(Q(profile=profile))
    return await db(login_versions.seed_of, profile, with_workspace=kind == "desktop"), [space.host for space in others]


def with_remembered(options: Json, profile: Profile | None, kind: str) -> Json:
    """A profile's options, but for those that are given. An empty one undoes what the profile remembers."""
    chosen = {name: value for name, value in ((profile.options if profile else {}) | options).items() if value}
    if kind == "desktop" and chosen.get("device") == "phone":
        raise invalid("options.device", 'A desktop cannot be a phone. Send "device": "desktop"')
    return chosen


async def start_browser(
    hosts: Hosts,
    lease: Lease,
    policy: Policy,
    login: Json | None,
    kind: str,
    options: Json,
    preferred_hosts: list[str],
    opener: Opener,
) -> str:
    """Try each host: the preferred ones, where the profile is open, and then the least loaded. Returns its name."""
    names = sorted(await hosts.fleet.candidates(kind), key=lambda name: name not in preferred_hosts)
    full = []
    for name in names:
        try:
            await hosts.fleet[name].open(lease, policy, login, kind, options, opener)
            return name
        except Problem as problem:
            if problem.code == "at_capacity":
                full.append(name)
    name = next(iter(await free_places(hosts, full)), names[0])
    await hosts.fleet[name].open(lease, policy, login, kind, options, opener)
    return name


async def free_places(hosts: Hosts, full: list[str]) -> list[str]:
    """A host may be full only of spaces that have ended. Wait for their browsers to close, and return their hosts."""
    running = [
        id for status in await asyncio.gather(*map(hosts.fleet.status, full)) if status for id in status["spaces"]
    ]
    ended = await db(lambda: list(Space.objects.filter(pk__in=running, host__in=full).exclude(state=State.OPEN)))
    if ended:
        await asyncio.wait([hosts.close(space.host, space.id) for space in ended], timeout=CLOSING_SECONDS)
    return [space.host for space in ended]
