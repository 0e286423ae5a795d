"""Runs `handover-worker` beside the server, for the agent that HANDOVER_WORKER_MODEL asks for."""

import asyncio
import logging
import os
import sys

from django.conf import settings

from agents import tokens
from handover.actions.teams import teams
from handover.infra.db import db
from handover.lib import child_processes
from handover.lib.background import keeps_running
from handover.models import Agent
from handover.protocol.errors import ignoring_outages

logger = logging.getLogger("handover.assistant")

POLL_SECONDS, FIRST_PAUSE, LONGEST_PAUSE = 1, 2, 600
# The worker gets what it needs to reach a provider, and none of the server's own secrets.
INHERITED = ("ANTHROPIC_", "OPENAI_", "SSL_CERT_", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "HOME", "LANG")


@keeps_running
async def run_assistant(url: str) -> None:
    """A worker that dies is started again, and picks up its tasks, unless its agent has been revoked."""
    agent, pause = None, FIRST_PAUSE
    while agent is None:
        with ignoring_outages():
            agent = await db(teams.provide_assistant)
        await asyncio.sleep(0 if agent else POLL_SECONDS)
    while True:
        with ignoring_outages():
            if not await db(Agent.objects.filter(pk=agent.pk, revoked_at=None).exists):
                return
            await run_worker(url, await db(tokens.replace_all, agent))
        await asyncio.sleep(pause)
        pause = min(pause * 2, LONGEST_PAUSE)


async def run_worker(url: str, token: str) -> None:
    options = ["--model", settings.WORKER_MODEL, "--profile", "assistant", "--state", str(settings.DATA_DIR / "worker")]
    if settings.WORKER_BASE_URL:
        options += ["--base-url", settings.WORKER_BASE_URL]
    environment = {name: value for name, value in os.environ.items() if name.upper().startswith(INHERITED)}
    environment["no_proxy"] = ",".join([environment.get("no_proxy") or environment.get("NO_PROXY", ""), url]).strip(",")
    # In a checkout the client is not installed, but lies beside the server.
    environment |= {"HANDOVER_URL": url, "HANDOVER_TOKEN": token, "PYTHONPATH": str(settings.PACKAGE.parent / "client")}
    command = [sys.executable, "-P", "-m", "handover_client.worker", *options, "--quiet"]
    process = await child_processes.start(command, environment, redirect=">/dev/null")
    try:
        assert process.stderr
        async for line in process.stderr:
            logger.warning("The assistant's worker says: %s", line.decode(errors="replace").rstrip())
    finally:
        child_processes.kill(process)
        await process.wait()
