"""Opening a space. Its browser starts first, so that a failure leaves no trace."""

import contextlib

from django.db import IntegrityError

from handover.actions import profiles, spaces
from handover.actions.base import require_live
from handover.control import State
from handover.db import db
from handover.errors import Problem, invalid
from handover.host.interface import Call, Json, Lease, Policy
from handover.hosting.keeper import keeper
from handover.models import Agent, Space, Task, User


async def open_space(
    *, agent: Agent, name: str, task: Task | None = None, profile: str = "", kind: str = "", person: User | None = None
) -> tuple[Space, bool]:
    """The space, and whether it is new."""

    def find() -> Space | None:
        return spaces.find_open_space(agent=agent, name=name, task=task, profile=profile, kind=kind)

    async with keeper.lock((agent.id, name)):
        if space := await db(find):
            return space, False
        if task:
            require_live(task)
        if profile:
            await keeper.finish_chores()
        saved, login = await db(profiles.use_profile, agent=agent, name=profile) if profile else (None, None)
        id = Space.new_id()
        host = await start_browser(Lease(id), await db(keeper.policy, agent), login, kind or "browser")
        about = {"id": id, "name": name, "kind": kind or "browser", "host": host}
        try:
            return await db(
                lambda: spaces.record_space(agent=agent, task=task, profile=saved, person=person, **about)
            ), True
        except Exception as error:
            # After an outage the row may be there after all, and the keeper will find out.
            if not (isinstance(error, Problem) and error.code == "unavailable"):
                await keeper.fleet[host].close(id)
            if isinstance(error, IntegrityError) and (space := await db(find)):  # Another process was quicker.
                return space, False
            raise


async def start_browser(lease: Lease, policy: Policy, login: Json | None, kind: str) -> str:
    """Returns the name of the host that took it."""
    names = await keeper.fleet.candidates(kind)
    for name in names:
        with contextlib.suppress(Problem):
            await keeper.fleet[name].open(lease, policy, login, kind)
            return name
    await keeper.finish_chores()  # A space that is closing may be all that is in the way.
    await keeper.fleet[names[0]].open(lease, policy, login, kind)
    return names[0]


async def open_for(
    *, person: User, agent: Agent, name: str, url: str, task: Task | None = None, profile: str, kind: str = ""
) -> Space:
    """A space that is this person's until they give it to the agent."""
    space, new = await open_space(agent=agent, name=name, task=task, profile=profile, kind=kind, person=person)
    if not new:
        raise invalid("name", f"{agent} already has an open space of that name")
    await keeper.agree(space)
    if url:
        await keeper.host(space).visit(space.id, url)
    return space


async def reopen(*, lost: Space, person: User | None = None) -> tuple[Space, bool]:
    """A new space of the same name, from its profile and at its last address. For a person, it is theirs."""
    if lost.state != State.LOST:
        raise invalid("space", f"Only a lost space can be reopened, and this one is {lost.state}")
    agent, task, profile = await db(lambda: (lost.agent, lost.task, lost.profile.name if lost.profile else ""))
    same: Json = {
        "agent": agent,
        "name": lost.name,
        "task": None if task.ended else task,
        "profile": profile,
        "kind": lost.kind,
    }
    if person:
        return await open_for(person=person, url=lost.last_url, **same), True
    space, new = await open_space(**same)
    if new and lost.last_url:
        with contextlib.suppress(Problem):  # The agent's next look at the page says what went wrong.
            await keeper.host(space).call(space.lease, Call("navigate", {"url": lost.last_url}))
    return space, new
