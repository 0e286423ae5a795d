"""Makes each delivery's attempts, apart from the request that caused it."""

import asyncio
import contextlib
import json
import smtplib
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import standardwebhooks
from django.utils import timezone

from handover.actions.notices import deliveries
from handover.actions.notices.deliveries import Outcome
from handover.infra import events
from handover.infra.db import db
from handover.lib.background import BackgroundTasks, keeps_running
from handover.models import Delivery, PushDevice, Webhook
from handover.models.notifications import DELIVERIES
from handover.notifying import push, texts
from handover.protocol.errors import Problem
from handover.protocol.host import Internet, Policy

AT_ONCE = 20
# Exchange Online allows three connections, and a password reset, which its own request sends, may need one.
EMAILS_AT_ONCE = 2
WEBHOOK_SECONDS = 15
POLL_SECONDS = 1


class Sender:
    def __init__(self, internet: Internet) -> None:
        self._internet = internet
        self._posts, self._emails = BackgroundTasks(), BackgroundTasks()
        self._mailers = ThreadPoolExecutor(EMAILS_AT_ONCE, thread_name_prefix="mail")

    @keeps_running
    async def run(self) -> None:
        wakeup = events.Wakeup()
        with events.listening(wakeup, DELIVERIES):
            while True:
                with contextlib.suppress(Problem):
                    room = {"most": AT_ONCE - len(self._posts), "most_emails": EMAILS_AT_ONCE - len(self._emails)}
                    for delivery in await db(deliveries.take_due, now=timezone.now(), **room):
                        attempts = self._emails if delivery.channel == Delivery.Channel.EMAIL else self._posts
                        attempts.start(self._attempt(delivery)).add_done_callback(wakeup)
                await wakeup.wait(POLL_SECONDS)

    async def finish(self) -> None:
        """Wait for the attempts under way. One that was cut short would be sent a second time."""
        await self._posts.finish()
        await self._emails.finish()

    async def _attempt(self, delivery: Delivery) -> None:
        try:
            if delivery.device:
                outcome = await self._push(delivery, delivery.device)
            else:
                outcome = await (self._call(delivery, delivery.webhook) if delivery.webhook else self._mail(delivery))
        except Problem as problem:
            outcome = Outcome(problem.cause)
        with contextlib.suppress(Problem):
            await db(deliveries.record_attempt, delivery=delivery, outcome=outcome)

    async def _mail(self, delivery: Delivery) -> Outcome:
        message = await db(texts.email, delivery)
        try:
            await asyncio.get_running_loop().run_in_executor(self._mailers, message.send)
        except (smtplib.SMTPException, OSError, ValueError) as error:
            return Outcome(texts.one_line(f"The mail server did not take it: {error}"))
        return Outcome()

    async def _call(self, delivery: Delivery, webhook: Webhook) -> Outcome:
        body, now = json.dumps(texts.webhook_body(delivery, webhook.format)), timezone.now()
        headers = {
            "Content-Type": "application/json",
            "webhook-id": delivery.id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": standardwebhooks.Webhook(webhook.secret).sign(delivery.id, now, body),
        }
        return await self._post(webhook.url, delivery.team.policy, body, headers, "webhook", gone=(410,))

    async def _push(self, delivery: Delivery, device: PushDevice) -> Outcome:
        # The person's browser chooses the push service, so the team's allowed hosts do not apply. Private addresses
        # are still refused.
        return await self._post(device.endpoint, Policy(), *push.request(delivery, device), "device", gone=(404, 410))

    async def _post(
        self, url: str, policy: Policy, body: str | bytes, headers: dict[str, str], what: str, *, gone: tuple[int, ...]
    ) -> Outcome:
        """`gone` are the statuses with which the receiver says that it wants no more."""
        try:
            async with asyncio.timeout(WEBHOOK_SECONDS):
                status, retry_after = await self._internet.post(url, policy, body, headers)
        except TimeoutError:
            return Outcome(f"No answer came within {WEBHOOK_SECONDS} seconds.")
        if 200 <= status < 300:
            return Outcome()
        note = f" The {what} is removed." if status in gone else ""
        if 300 <= status < 400:
            note = " Redirects are not followed."
        wait = timedelta(seconds=int(retry_after[:9]) if retry_after.isdecimal() else 0)
        return Outcome(f"It answered {status}.{note}", wait, gone=status in gone)
