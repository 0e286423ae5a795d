"""The live view's socket: pictures out, the holder's input in."""

import asyncio
from typing import Any

from handover.lib.background import first_of
from handover.protocol import viewer_messages
from handover.protocol.errors import Problem
from handover.transport.requests import hosts_of, signed_in_user
from handover.transport.sockets import Socket
from handover.usecases.live_view import LiveView

TICK_SECONDS = 1
# The viewer echoes each tick among its input. If the last echo is this many ticks old, the input behind it was held
# up on the way. It is dropped, because it was meant for a page that may have changed since.
STALE_TICKS = 5


class ViewerSocket(Socket):
    messages_a_second = 500

    def admit(self) -> None:
        self._tick = self._echoed = 0
        space_id = self.scope["url_route"]["kwargs"]["id"]
        self._view = LiveView(hosts_of(self), space_id, lambda: signed_in_user(self.header("cookie")), self._forward)

    async def run(self) -> None:
        await first_of(self._view.run(), self._keep_ticking())

    async def received(self, text: str) -> None:
        try:
            message = viewer_messages.parse(text)
        except ValueError:
            raise Problem("invalid", "That is not a viewer message.") from None
        if isinstance(message, viewer_messages.Tock):
            self._echoed = min(message.tick, self._tick)
        elif viewer_messages.is_input(message) and self._tick - self._echoed > STALE_TICKS:
            await self._view.receive(viewer_messages.Signal(type="let_go"))
        else:
            await self._view.receive(message)

    async def _keep_ticking(self) -> None:
        while True:
            await asyncio.sleep(TICK_SECONDS)
            self._tick += 1
            await self.send_json({"type": "tick", "tick": self._tick})

    async def _forward(self, message: Any) -> None:
        await (self.send(bytes_data=message) if isinstance(message, bytes) else self.send_json(message))
