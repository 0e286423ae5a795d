"""Keeps the hosts' browsers in step with the database's spaces. Any number of web processes may do so at once.

An action that changes a space publishes a hint, and the host is told at once. Every two seconds each host is also
compared with the database, to catch what no hint announced: a process that died halfway through a change, a host that
restarted, or a management command. A space whose login has changed is then saved too, and so is one that ended
without its last save.
"""

import asyncio
import contextlib

from handover.actions.logins import login_saving
from handover.actions.logins.login_versions import saving_spaces
from handover.actions.spaces import spaces
from handover.infra import events
from handover.infra.db import db
from handover.lib.background import BackgroundTasks
from handover.models import Question, Space
from handover.protocol.control import State
from handover.protocol.errors import Problem
from handover.protocol.host import BROWSER_DIED, Json, SpaceStatus
from handover.spaces.hosts import Hosts
from handover.spaces.reports import Reports

RECONCILE_SECONDS = 2
# A browser starts before its Space row is written. If it has no row after this long, its opening has failed.
UNRECORDED_SECONDS = 120


class Reconciler:
    def __init__(self, hosts: Hosts) -> None:
        self._hosts = hosts
        self._fleet = hosts.fleet
        self._cleanup = contextlib.ExitStack()
        self._background = BackgroundTasks()

    async def start(self) -> None:
        self._cleanup.enter_context(events.listening(self._on_hint, events.FOR_HOSTS))
        await self.reconcile()
        self._background.every(RECONCILE_SECONDS, self.reconcile)

    async def stop(self, *, keeping_spaces: bool) -> None:
        self._cleanup.close()
        await self._background.stop()
        with contextlib.suppress(Problem):
            for space in [] if keeping_spaces else await self.lose_local_spaces():
                self._hosts.close(space.host, space.id)
            if keeping_spaces and self._fleet.local:  # The next server replaces the host if it cannot adopt it.
                for space in await db(lambda: list(saving_spaces())):
                    self._hosts.save_login(space, thorough=True)
        await self._hosts.wait_for_saves_and_closes()
        await self._fleet.stop()

    async def reconcile(self) -> None:
        # The spaces are read before the hosts are asked, so a space that its host lacks is really gone, and not new.
        recorded = await db(lambda: list(Space.objects.filter(state=State.OPEN).select_related("agent", "team")))
        recorded += await db(lambda: list(saving_spaces().exclude(state=State.OPEN)))
        names = [machine.url for machine in await self._fleet.machines()]
        await asyncio.gather(*(self._compare(name, [each for each in recorded if each.host == name]) for name in names))
        for space in recorded:
            if space.host not in names:
                await db(spaces.lose_space, space=space, why="Its host is no longer in use.", may_still_run=True)
                await db(login_saving.note_last_save, space_id=space.id, host=space.host)

    def _on_hint(self, hint: Json) -> None:
        if "rules" in hint:
            self._background.start(self.reconcile())
        elif "decided" in hint:
            self._background.start(self._hosts.pass_on_decision(hint["decided"]))
        elif (space := hint["space"]).is_open:
            self._background.start(self._hosts.wait_for_host(space))
        else:
            self._hosts.close(space.host, space.id)

    async def _compare(self, host: str, recorded: list[Space]) -> None:
        if (status := await self._fleet.status(host)) is None:
            if (still_open := [each for each in recorded if each.is_open]) and await self._fleet.is_silent(host):
                for space in still_open:
                    await db(spaces.lose_space, space=space, why="Its host stopped answering.", may_still_run=True)
            return
        await self._fleet.note_seen(host, status)
        for space in recorded:
            running = status["spaces"].pop(space.id, None)
            if not space.is_open:
                self._hosts.close(host, space.id)
                continue
            if running is None or running["dead"]:
                await Reports(host).lost(space.id, running["dead"] if running else BROWSER_DIED)
                continue
            if running["epoch"] < space.epoch:
                self._background.start(self._hosts.wait_for_host(space))
            has_news = space.profile_id and space.keeps_login and running["login"] != space.login_revision
            if has_news and not self._hosts.is_saving(space):
                self._hosts.save_login(space, thorough=False)
            if running["rules"] < space.team.rules_version:
                await self._fleet[host].set_policy(space.id, await self._hosts.policy(space.agent))
            if running["paused"]:
                await self._pass_on_decisions(running["paused"])
        if status["spaces"]:
            await self._close_leftovers(host, status["spaces"])

    async def _pass_on_decisions(self, ids: list[str]) -> None:
        for question in (await db(Question.objects.in_bulk, ids)).values():
            await self._hosts.pass_on_decision(question)

    async def _close_leftovers(self, host: str, browsers: dict[str, SpaceStatus]) -> None:
        """Close each of these browsers whose space has ended, is on another host, or was never recorded."""
        rows = await db(Space.objects.in_bulk, list(browsers))
        for id, running in browsers.items():
            space = rows.get(id)
            if (not space.is_open or space.host != host) if space else running["age"] > UNRECORDED_SECONDS:
                self._hosts.close(host, id)

    async def lose_local_spaces(self) -> list[Space]:
        """For when the server's own host is about to stop, or has been started anew."""
        local = await db(lambda: list(Space.objects.filter(state=State.OPEN))) if self._fleet.local else []
        for space in local:
            await db(spaces.lose_space, space=space, why="The server stopped.")
        return local
