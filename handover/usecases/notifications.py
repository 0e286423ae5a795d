"""Send a test, and hear how it went."""

import asyncio

from handover.actions.notices import subscriptions
from handover.infra import events
from handover.infra.db import db
from handover.models import Delivery, User, Webhook

PATIENCE_SECONDS = 20


async def send_test(*, user: User, webhook: Webhook | None) -> str:
    """Returns why it failed, or nothing if it arrived."""
    delivery, wakeup = await db(subscriptions.queue_test, user=user, webhook=webhook), events.Wakeup()
    deadline = (loop := asyncio.get_running_loop()).time() + PATIENCE_SECONDS
    with events.listening(wakeup, delivery.id):
        while (delivery := await db(Delivery.objects.get, pk=delivery.pk)).due_at:
            if loop.time() > deadline:
                return "It has not been answered yet."
            await wakeup.wait(deadline - loop.time())
    return delivery.error if delivery.status != Delivery.Status.DROPPED else "Its webhook was removed."
