"""A real SMTP server on loopback."""

import asyncio
import email
import email.policy

from aiosmtpd.controller import Controller

from tests.support.servers.server import free_port
from tests.support.waiting import eventually


class Mailbox:
    def __init__(self):
        self.messages = []
        self.most_at_once = self._busy = 0
        self.refusals = {}  # how many more times to refuse an address
        self._controller = Controller(self, hostname="127.0.0.1", port=free_port(), ready_timeout=30)
        self.url = f"smtp://127.0.0.1:{self._controller.port}"

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *exception):
        self._controller.stop()

    async def handle_DATA(self, server, session, envelope):
        self._busy += 1
        self.most_at_once = max(self.most_at_once, self._busy)
        await asyncio.sleep(0.05)
        self._busy -= 1
        if self.refusals.get(envelope.rcpt_tos[0]):
            self.refusals[envelope.rcpt_tos[0]] -= 1
            return "451 Try again later"
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.messages.append((envelope.rcpt_tos, message))
        return "250 OK"

    def to(self, address):
        return [message for recipients, message in self.messages if address in recipients]

    def next_to(self, address, seen=0):
        return eventually(lambda: self.to(address)[seen:])[0]
