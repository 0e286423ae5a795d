"""The hosts that this process can use: its own, or others over the network."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from datetime import timedelta

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from handover.infra.db import db
from handover.lib.background import BackgroundTasks, keeps_running
from handover.models import Machine
from handover.protocol.errors import Problem, invalid
from handover.protocol.host import Host, HostStatus, LinkedHost
from handover.spaces.reports import Reports

STATUS_SECONDS = 3


class Fleet:
    def __init__(self, local: LinkedHost | None, connect: Callable[[str], LinkedHost]) -> None:
        """With no `local` host, the hosts are those of the `Machine` table, and `connect` makes a link to one."""
        self.local = local
        self.has_reached_one = bool(local)
        self._connect = connect
        self._remote: dict[str, LinkedHost] = {}
        self._links: dict[str, asyncio.Task[None]] = {}
        self._heard_at: dict[str, float] = {}
        self._background, self._reports = BackgroundTasks(), BackgroundTasks()

    def __getitem__(self, name: str) -> Host:
        """A host's name is its address, or empty for the local one."""
        if self.local:
            return self.local
        if name not in self._remote:
            host = self._remote[name] = self._connect(name)
            self._links[name] = self._background.start(keeps_running(host.keep_linked)(Reports(name), self._reports))
            self._heard_at[name] = time.monotonic()
        return self._remote[name]

    async def start(self) -> None:
        if self.local:
            self._background.start(keeps_running(self.local.keep_linked)(Reports(""), self._reports))
        await db(Machine.objects.bulk_create, [Machine(url) for url in settings.HOSTS], ignore_conflicts=True)

    async def stop(self) -> None:
        await self._reports.finish()
        await self._background.stop()

    async def machines(self) -> list[Machine]:
        """The hosts in use. They are read from the database, so one that any web process was given is known to all."""
        listed = [Machine("")] if self.local else await db(lambda: list(Machine.objects.all()))
        for name in self._remote.keys() - {machine.url for machine in listed}:
            self._links.pop(name).cancel()
            del self._remote[name], self._heard_at[name]
        return listed

    async def status(self, name: str) -> HostStatus | None:
        with contextlib.suppress(Problem, TimeoutError):
            async with asyncio.timeout(None if self.local else STATUS_SECONDS):
                status = await self[name].status()
            self._heard_at[name], self.has_reached_one = time.monotonic(), True
            return status
        return None

    async def note_seen(self, name: str, status: HostStatus) -> None:
        if not self.local:
            await db(
                Machine.objects.filter(pk=name).update,
                seen_at=timezone.now(),
                capacity=status["capacity"],
                version=status["version"],
            )

    async def is_silent(self, name: str) -> bool:
        """Whether no web process has heard from this host lately. If only we are cut off, its spaces must live on."""
        if self.local or time.monotonic() - self._heard_at.get(name, time.monotonic()) < settings.HOST_SILENCE:
            return False
        lately = Q(seen_at__gt=timezone.now() - timedelta(seconds=settings.HOST_SILENCE))
        return not await db(Machine.objects.filter(lately, pk=name).exists)

    async def lacks_desktops(self) -> bool:
        """Whether no host can run a desktop. One that does not answer now may be able to."""
        statuses = await asyncio.gather(*(self.status(machine.url) for machine in await self.machines()))
        return bool(statuses) and all(status and status["why_no_desktop"] for status in statuses)

    async def candidates(self, kind: str) -> list[str]:
        """The hosts that can run such a space, the least loaded first."""
        names = [machine.url for machine in await self.machines() if not machine.draining]
        statuses = zip(names, await asyncio.gather(*map(self.status, names)), strict=True)
        up = {name: status for name, status in statuses if status and status["capacity"]}
        if not up:
            raise Problem("host_unavailable", "No host is taking new spaces.")
        able = {name: status for name, status in up.items() if kind != "desktop" or not status["why_no_desktop"]}
        if not able:
            raise invalid("kind", f"No desktop can run on this server, because {up.popitem()[1]['why_no_desktop']}")
        return sorted(able, key=lambda name: len(able[name]["spaces"]) / able[name]["capacity"])
