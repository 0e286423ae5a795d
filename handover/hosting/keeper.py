"""Keeps the host's spaces in step with the database's."""

import asyncio
import contextlib
import dataclasses
import weakref
from pathlib import Path

from django.core.files import File as Content
from django.db.models import QuerySet

from handover import events, shapes
from handover.actions import files, profiles, spaces
from handover.actions.base import require_live
from handover.background import Background
from handover.control import State
from handover.db import db
from handover.errors import invalid
from handover.host.interface import Arrival, Config, Json, Lease, Policy
from handover.host.local import Host
from handover.models import Agent, File, Space, Task, Team, User

RECONCILE_SECONDS = 5


class Keeper:
    host: Host

    def __init__(self) -> None:
        self.portal_port: int | None = None
        self._cleanup = contextlib.ExitStack()
        self._background = Background()
        self._chores = Background()  # closes and saves, which are never cut short
        self._unrecorded: set[str] = set()
        self._closing: dict[str, asyncio.Task[None]] = {}
        self._saving: dict[str, asyncio.Task[None]] = {}
        self._locks: weakref.WeakValueDictionary[object, asyncio.Lock] = weakref.WeakValueDictionary()

    async def start(self, config: Config) -> None:
        self.config = config
        self.host = Host(config, self)
        await self._lose_all("The server stopped.")
        await self.host.start()
        self._cleanup.enter_context(events.listening(self._hinted, events.HOSTING))
        self._background.every(RECONCILE_SECONDS, self._reconcile)

    async def stop(self) -> None:
        self._cleanup.close()
        await self._background.stop()
        await self._lose_all("The server stopped.")
        for id in self.host.spaces():
            self._close(id)
        await self._chores.finish()
        await self.host.stop()

    def policy(self, agent: Agent) -> Policy:
        """Reads the database."""
        policy = Team.objects.get(pk=agent.team_id).policy
        return dataclasses.replace(policy, portal_port=self.portal_port) if agent.is_demo else policy

    async def open_space(
        self, *, agent: Agent, name: str, task: Task | None, profile: str, kind: str = "", person: User | None = None
    ) -> tuple[Space, bool]:
        """The space, and whether it is new. The browser starts first, so that a failure leaves no trace."""
        async with self._locks.setdefault((agent.id, name), asyncio.Lock()):
            if space := await db(spaces.find_open_space, agent=agent, name=name, task=task, profile=profile, kind=kind):
                return space, False
            if task:
                require_live(task)
            if self._closing and (profile or len(self.host.spaces()) >= self.host.config.max_spaces):
                await asyncio.wait(self._closing.values())
            if self._saving and profile:
                await asyncio.wait(self._saving.values())
            saved, login = await db(profiles.use_profile, agent=agent, name=profile) if profile else (None, None)
            id, kind = Space.new_id(), kind or "browser"
            self._unrecorded.add(id)
            try:
                await self.host.open(Lease(id), await db(self.policy, agent), login, kind)
                return await db(
                    spaces.record_space,
                    id=id,
                    agent=agent,
                    name=name,
                    task=task,
                    profile=saved,
                    kind=kind,
                    person=person,
                ), True
            except Exception:
                await self.host.close(id)
                raise
            finally:
                self._unrecorded.discard(id)

    async def open_for(self, *, person: User, agent: Agent, name: str, profile: str, url: str) -> Space:
        """A space that is this person's until they give it to the agent."""
        space, new = await self.open_space(agent=agent, name=name, task=None, profile=profile, person=person)
        if not new:
            raise invalid("name", f"{agent} already has an open space of that name")
        await self.agree(space)
        if url:
            await self.host.visit(space.id, url)
        return space

    async def agree(self, space: Space) -> None:
        """Return once the host has caught up with this state. Nobody hears that they have control before."""
        if space.is_open:
            await self.host.move(space.lease)
        else:
            await self.host.end(space.id)

    async def settle(self, space: Space) -> None:
        """Like `agree`, and also wait until a closed space is gone and a login is saved."""
        await self.agree(space)
        if chore := self._saving.get(space.id) if space.is_open else self._close(space.id):
            await asyncio.wait([chore])

    async def save_login(self, space: Space, signed_in_by: int) -> None:
        chore = self._saving[space.id] = self._chores.start(self._save_login(space, signed_in_by))
        chore.add_done_callback(lambda _: self._saving.get(space.id) is chore and self._saving.pop(space.id))
        await asyncio.wait([chore])

    async def give(self, file: File) -> None:
        await self.host.give_file(file.space_id, file.id, file.name, Path(file.content.path))

    # What the host reports

    async def lost(self, space: str) -> None:
        if found := await db(Space.objects.filter(pk=space).first):
            await db(spaces.lose_space, space=found, why="Its browser stopped unexpectedly.")

    async def visited(self, lease: Lease, url: str) -> None:
        await db(
            spaces.record_visit, space_id=lease.space, holder_id=lease.holder, agent_drove=lease.agent_drives, url=url
        )

    async def removed(self, space: str, path: str) -> None:
        await db(files.remove_from_workspace, space_id=space, path=path)

    async def stored(self, lease: Lease, file: Arrival, content: Path) -> Json:
        with content.open("rb") as opened:
            where = {"space_id": lease.space, "holder_id": lease.holder}
            stored = await db(lambda: files.record_arrival(**where, arrival=file, content=Content(opened, file.name)))
        return {key: value for key, value in shapes.file(stored).items() if key in ("id", "name", "size", "sha256")}

    # Following the database

    def _hinted(self, hint: Json) -> None:
        if "rules_of" in hint:
            self._background.start(self._apply_rules(hint["rules_of"]))
        elif hint["open"]:
            self._background.start(self.host.move(Lease(**hint["lease"])))
        else:
            self._close(hint["lease"]["space"])

    def _close(self, id: str) -> asyncio.Task[None]:
        async def close() -> None:
            try:
                await self.host.end(id)
                if id in self.host.spaces() and (space := await db(Space.objects.filter(pk=id).first)):
                    await self._save_login(space, None)
            finally:
                await self.host.close(id)
                del self._closing[id]

        if id not in self._closing:
            self._closing[id] = self._chores.start(close())
        return self._closing[id]

    async def _save_login(self, space: Space, signed_in_by: int | None) -> None:
        async with self._locks.setdefault(space.id, asyncio.Lock()):
            if space.profile_id and space.keeps_login and (login := await self.host.read_login(space.id)):
                await db(profiles.save_login, space=space, login=login, signed_in_by=signed_in_by)

    async def _apply_rules(self, team_id: int) -> None:
        async with self._locks.setdefault(team_id, asyncio.Lock()):
            for space in await db(lambda: list(open_spaces().filter(team=team_id).select_related("agent"))):
                await self.host.set_policy(space.id, await db(self.policy, space.agent))

    async def _reconcile(self) -> None:
        """Catch what no hint told of, such as a change made by a management command."""
        running = self.host.spaces() - self._unrecorded
        recorded = await db(lambda: list(open_spaces()))
        for id in running - {space.id for space in recorded}:
            self._close(id)
        for space in recorded:
            if space.id in self.host.spaces():
                await self.agree(space)
            else:
                await self.lost(space.id)

    async def _lose_all(self, why: str) -> None:
        for space in await db(lambda: list(open_spaces())):
            await db(spaces.lose_space, space=space, why=why)


def open_spaces() -> QuerySet[Space]:
    return Space.objects.filter(state=State.OPEN)


keeper = Keeper()
