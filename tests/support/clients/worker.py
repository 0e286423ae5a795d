"""handover-worker, started as its users start it."""

import sys

from tests.support.clients.programs import started

WORKER = [sys.executable, "-m", "handover_client.worker"]


def worker_of(agent, provider, *options, program=WORKER):
    options = options if "--model" in options else ("--model", "scripted", "--base-url", provider.url, *options)
    return started(agent, *program, *options, **provider.environment)


def working(cast, provider, *options, text="Get my invoices", once=True, **more):
    """A worker, and a task for it."""
    cast.admin.submit("/conversations", agent=cast.agent.row.id, text=text)
    return worker_of(cast.agent, provider, *options, *(["--once"] if once else []), **more)


def said(agent):
    return [message.text for message in agent.row.tasks.get().messages.order_by("position")]
