"""What runs beside the web server, started and stopped in order."""

from django.conf import settings
from django.utils import timezone

from agents import tokens
from agents.api import idempotency
from agents.mcp.server import mcp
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


class Services:
    def __init__(self, *, port: int, local_url: str) -> None:
        self._port = port
        self._hints = Background()
        self._chores = Background()
        self._sender: Sender | None = None
        self._demo = Demo(local_url, issue_token=tokens.replace_all)

    async def start(self) -> None:
        await events.start(self._hints)
        await keeper.start(
            Config(
                folder=settings.DATA_DIR / "spaces",
                chromium=settings.CHROMIUM,
                runtime=settings.RUNTIME,
                max_spaces=settings.MAX_SPACES,
                allow_private=settings.ALLOW_PRIVATE,
                upstream_proxy=settings.UPSTREAM_PROXY,
                ca_file=settings.CA_FILE,
                public_url=settings.PUBLIC_URL,
                desktop_programs=settings.DESKTOP_PROGRAMS,
                own_ports={self._port},
            )
        )
        await self._demo.start()
        self._sender = Sender(keeper.config)
        self._chores.start(self._sender.run())
        self._chores.start(mcp.run())
        self._chores.every(SWEEP_SECONDS, self._sweep)
        self._chores.every(TIDY_SECONDS, self._tidy)

    async def stop(self) -> None:
        await self._chores.stop()
        await self._demo.stop()
        if self._sender:
            await self._sender.finish()
        await keeper.stop()
        await call_log.finish()
        await self._hints.stop()

    async def _sweep(self) -> None:
        await db(upkeep.sweep, now=timezone.now())

    async def _tidy(self) -> None:
        await db(upkeep.tidy, now=timezone.now())
        await db(idempotency.forget_old, now=timezone.now())
