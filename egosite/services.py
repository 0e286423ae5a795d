"""What runs beside the web server, started and stopped in order."""

import asyncio

from django.conf import settings
from django.utils import timezone

from agents import tokens
from agents.api import idempotency
from handover import events
from handover.actions import upkeep
from handover.background import Background
from handover.db import db
from handover.demo.runner import Demo
from handover.host.interface import Config
from handover.hosting.gate import call_log
from handover.hosting.keeper import keeper
from handover.notifying.sender import Sender

SWEEP_SECONDS = 1
TIDY_SECONDS = 300


def host_config(port: int) -> Config:
    return Config(
        folder=settings.DATA_DIR / "spaces",
        chromium=settings.CHROMIUM,
        runtime=settings.RUNTIME,
        max_spaces=settings.MAX_SPACES,
        allow_private=settings.ALLOW_PRIVATE,
        upstream_proxy=settings.UPSTREAM_PROXY,
        ca_file=settings.CA_FILE,
        public_url=settings.PUBLIC_URL,
        desktop_programs=settings.DESKTOP_PROGRAMS,
        own_ports={port},
    )


class Services:
    def __init__(self, *, port: int, local_url: str) -> None:
        self._port = port
        self._config = host_config(port)
        self._hints = Background()
        self._chores = Background()
        self._sender = Sender(self._config)
        self._demo = Demo(local_url, issue_token=tokens.replace_all)

    async def start(self) -> None:
        events.loop = asyncio.get_running_loop()
        if settings.REDIS_URL:
            from handover.relay import Relay

            Relay().start(self._hints)
        await keeper.start(self._config, self._port)
        if keeper.fleet.local:
            await self._demo.start()
        self._chores.start(self._sender.run())
        self._chores.every(idempotency.PULSE_SECONDS, idempotency.pulse)
        self._chores.every(SWEEP_SECONDS, self._sweep)
        self._chores.every(TIDY_SECONDS, self._tidy)

    async def stop(self) -> None:
        await self._chores.stop()
        await self._demo.stop()
        await self._sender.finish()
        await keeper.stop()
        await call_log.finish()
        await self._hints.stop()

    async def _sweep(self) -> None:
        await db(upkeep.sweep, now=timezone.now())

    async def _tidy(self) -> None:
        await db(upkeep.tidy, now=timezone.now())
        await db(idempotency.forget_old, now=timezone.now())
