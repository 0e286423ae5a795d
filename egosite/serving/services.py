"""What runs beside the web server, started and stopped in order."""

import asyncio
import time
from functools import partial

from django.conf import settings
from django.utils import timezone

from agents import tokens
from agents.api import idempotency
from agents.oauth import grants
from egosite.serving.assistant import run_assistant
from egosite.serving.own_host import OwnHost
from handover import selectors
from handover.actions.upkeep import housekeeping
from handover.demo.runner import Demo
from handover.host.egress.fetching import ProxiedInternet
from handover.host.rpc.client import RemoteHost
from handover.infra import events
from handover.infra.db import db
from handover.lib.background import BackgroundTasks
from handover.models import Space
from handover.notifying.sender import Sender
from handover.protocol.control import State
from handover.protocol.host import Config
from handover.spaces.fleet import Fleet
from handover.spaces.hosts import Hosts
from handover.spaces.reconciler import Reconciler
from handover.usecases import logins
from handover.usecases.signing_in import vaults
from handover.usecases.signing_in.resuming import take_up_sign_ins

SWEEP_SECONDS, QUIET_SWEEP_SECONDS = 1, 15
TIDY_SECONDS = 300
VAULT_LOOK_SECONDS = 300


def host_config(port: int) -> Config:
    return Config(
        folder=settings.DATA_DIR / "spaces",
        chromium=settings.CHROMIUM,
        runtime=settings.RUNTIME,
        max_spaces=settings.MAX_SPACES,
        max_spares=settings.MAX_SPARES,
        space_memory=settings.SPACE_MEMORY,
        space_disk=settings.SPACE_DISK,
        allow_private=settings.ALLOW_PRIVATE,
        upstream_proxy=settings.UPSTREAM_PROXY,
        proxies=settings.PROXIES,
        webgl=settings.WEBGL,
        audio=settings.AUDIO,
        ca_file=settings.CA_FILE,
        public_url=settings.PUBLIC_URL,
        desktop_programs=settings.DESKTOP_PROGRAMS,
        own_ports={port},
    )


class Services:
    """This is the one place where the web side is given its hosts. Everything below it knows only their interface."""

    def __init__(self, *, port: int, local_url: str) -> None:
        config = host_config(port)
        self.why_no_box = ""
        self._own_host = None if settings.HOSTS else OwnHost(config, port)
        connect = partial(RemoteHost, token=settings.HOST_TOKEN, web_port=port, ca_file=config.ca_file)
        self.hosts = Hosts(Fleet(self._own_host, connect), ProxiedInternet(config))
        self._reconciler = Reconciler(self.hosts)
        self._hints = BackgroundTasks()
        self._periodic = BackgroundTasks()
        self._sender = Sender(self.hosts.internet)
        self._local_url = local_url
        self._swept_at = 0.0
        self._demo = Demo(local_url, issue_token=tokens.derived)

    async def start(self) -> None:
        events.loop = asyncio.get_running_loop()
        if settings.REDIS_URL:
            from handover.infra.relay import Relay

            Relay().start(self._hints)
        if self._own_host:
            has_spaces = await db(Space.objects.filter(state=State.OPEN).exists)
            if not await self._own_host.start(has_spaces=has_spaces):
                await self._reconciler.lose_local_spaces()
        await self.hosts.fleet.start()
        if self._own_host:
            await self._own_host.until_linked()
            self.why_no_box = (await self._own_host.status())["why_no_box"]
        await self._reconciler.start()
        await self._demo.start()
        if settings.WORKER_MODEL:
            self._periodic.start(run_assistant(self._local_url))
        self._periodic.start(self._sender.run())
        self._periodic.every(idempotency.HEARTBEAT_SECONDS, idempotency.heartbeat)
        self._periodic.every(SWEEP_SECONDS, self._sweep)
        self._periodic.every(SWEEP_SECONDS, self._check_logins)
        self._periodic.every(SWEEP_SECONDS, self._take_up_sign_ins)
        self._periodic.every(TIDY_SECONDS, self._tidy)
        self._periodic.every(VAULT_LOOK_SECONDS, vaults.mend_for_waiting_sign_ins)

    async def stop(self, *, keeping_spaces: bool) -> None:
        await self._periodic.stop()
        await self._demo.stop()
        await self.hosts.sign_ins.stop()  # Another process, or the next, takes these up.
        await self.hosts.checks.finish()
        await self._sender.finish()
        await self._reconciler.stop(keeping_spaces=keeping_spaces)
        if self._own_host and not keeping_spaces:
            await self._own_host.stop()
        await self.hosts.tool_calls.stop()
        await self._hints.stop()

    async def _sweep(self) -> None:
        is_time = time.monotonic() - self._swept_at > QUIET_SWEEP_SECONDS
        if is_time or await db(selectors.may_need_sweeping, timezone.now()):
            self._swept_at = time.monotonic()
            await db(housekeeping.sweep, now=timezone.now())

    async def _check_logins(self) -> None:
        await logins.run_due_checks(self.hosts)

    async def _take_up_sign_ins(self) -> None:
        await take_up_sign_ins(self.hosts)

    async def _tidy(self) -> None:
        await db(housekeeping.tidy, now=timezone.now())
        await db(idempotency.forget_old, now=timezone.now())
        await db(grants.forget_old, now=timezone.now())
