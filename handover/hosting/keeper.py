"""Keeps the hosts' spaces in step with the database's. Any number of processes may do so at once."""

import asyncio
import contextlib
import dataclasses
import weakref

from handover import events
from handover.actions import profiles, spaces
from handover.background import Background
from handover.control import State
from handover.db import db
from handover.errors import Problem
from handover.host.interface import Config, Host, Json, Policy
from handover.hosting.fleet import Fleet
from handover.hosting.reports import Reports
from handover.models import Agent, File, Space, Team

RECONCILE_SECONDS = 2
# A browser starts before its row is written. One that has none after this long never will.
UNRECORDED_SECONDS = 120


class Keeper:
    fleet: Fleet
    config: Config

    def __init__(self) -> None:
        self.portal_port: int | None = None
        self._reports = Reports()
        self._cleanup = contextlib.ExitStack()
        self._background = Background()
        self._chores = Background()  # closes and saves, which are never cut short
        self._closing: dict[str, asyncio.Task[None]] = {}
        self._locks: weakref.WeakValueDictionary[object, asyncio.Lock] = weakref.WeakValueDictionary()

    async def start(self, config: Config, port: int) -> None:
        self.config, self.fleet = config, Fleet(config, self._reports, port)
        await self._lose_own_spaces()
        await self.fleet.start()
        self._cleanup.enter_context(events.listening(self._hinted, events.HOSTING))
        await self._reconcile()
        self._background.every(RECONCILE_SECONDS, self._reconcile)

    async def stop(self) -> None:
        self._cleanup.close()
        await self._background.stop()
        with contextlib.suppress(Problem):
            for space in await self._lose_own_spaces():
                self._close(space.host, space.id)
        await self._chores.finish()
        await self.fleet.stop()

    def host(self, space: Space) -> Host:
        return self.fleet[space.host]

    def lock(self, name: object) -> asyncio.Lock:
        return self._locks.setdefault(name, asyncio.Lock())

    def policy(self, agent: Agent) -> Policy:
        """Reads the database."""
        policy = Team.objects.get(pk=agent.team_id).policy
        return dataclasses.replace(policy, portal_port=self.portal_port) if agent.is_demo else policy

    async def agree(self, space: Space) -> None:
        """Return once the host has caught up with this state.

        An agent never hears that it has control before, so then a host that cannot be reached is a refusal.
        """
        try:
            await (self.host(space).move(space.lease) if space.is_open else self.host(space).end(space.id))
        except Problem:
            if space.agent_drives:
                raise

    async def settle(self, space: Space) -> None:
        """Like `agree`, and also wait until a closed space is gone and its login is saved."""
        await (self.agree(space) if space.is_open else asyncio.wait([self._close(space.host, space.id)]))

    async def save_login(self, space: Space, signed_in_by: int) -> None:
        await asyncio.wait([self._chores.start(self._save_login(space, signed_in_by))])

    async def finish_chores(self) -> None:
        await asyncio.shield(self._chores.finish())

    async def give(self, file: File) -> None:
        with await asyncio.to_thread(file.content.open, "rb") as content:
            await self.host(file.space).give_file(file.space_id, file.id, file.name, content)

    def _hinted(self, hint: Json) -> None:
        if "rules" in hint:
            self._background.start(self._reconcile())
        elif (space := hint["space"]).is_open:
            self._background.start(self.agree(space))
        else:
            self._close(space.host, space.id)

    def _close(self, host: str, id: str) -> asyncio.Task[None]:
        async def close() -> None:
            await self.fleet[host].end(id)
            try:
                if space := await db(Space.objects.filter(pk=id).first):
                    await self._save_login(space, None)
            except Problem as problem:
                if problem.kind.retry_after:
                    raise  # A later round begins again, so the login is not lost.
            await self.fleet[host].close(id)

        if id not in self._closing:
            self._closing[id] = self._chores.start(close())
            self._closing[id].add_done_callback(lambda _: self._closing.pop(id))
        return self._closing[id]

    async def _save_login(self, space: Space, signed_in_by: int | None) -> None:
        async with self.lock(space.id):
            if space.profile_id and space.keeps_login and (login := await self.host(space).read_login(space.id)):
                await db(profiles.save_login, space=space, login=login, signed_in_by=signed_in_by)

    async def _reconcile(self) -> None:
        """Catch what no hint told of: a process that died halfway, a host that restarted, a management command."""
        recorded = await db(lambda: list(Space.objects.filter(state=State.OPEN).select_related("agent", "team")))
        names = [machine.url for machine in await self.fleet.machines()]
        await asyncio.gather(*(self._follow(name, [each for each in recorded if each.host == name]) for name in names))
        for space in recorded:
            if space.host not in names:
                await db(spaces.lose_space, space=space, why="Its host is no longer in use.", fenced=True)

    async def _follow(self, name: str, recorded: list[Space]) -> None:
        """`recorded` was read before the host is asked, so a space that the host lacks is really gone."""
        if (status := await self.fleet.status(name)) is None:
            for space in recorded if recorded and await self.fleet.is_silent(name) else ():
                await db(spaces.lose_space, space=space, why="Its host stopped answering.", fenced=True)
            return
        await self.fleet.note_seen(name, status)
        for space in recorded:
            running = status["spaces"].pop(space.id, None)
            if running is None or running["dead"]:
                await self._reports.lost(space.id)
                continue
            if running["epoch"] < space.epoch:
                self._background.start(self.agree(space))
            if running["rules"] < space.team.rules_version:
                await self.host(space).set_policy(space.id, await db(self.policy, space.agent))
        if others := status["spaces"]:
            states = dict(await db(lambda: list(Space.objects.filter(pk__in=others).values_list("pk", "state"))))
            for id, running in others.items():
                if states[id] != State.OPEN if id in states else running["age"] > UNRECORDED_SECONDS:
                    self._close(name, id)

    async def _lose_own_spaces(self) -> list[Space]:
        """Those inside this process end with it."""
        own = await db(lambda: list(Space.objects.filter(state=State.OPEN))) if self.fleet.local else []
        for space in own:
            await db(spaces.lose_space, space=space, why="The server stopped.")
        return own


keeper = Keeper()
