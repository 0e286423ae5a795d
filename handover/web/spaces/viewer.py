"""The live view's socket: pictures out, the holder's input in."""

import asyncio
from typing import Any

from django.http import parse_cookie

from handover import selectors
from handover.actions.teams import guests
from handover.lib.background import first_of
from handover.models import Space, User
from handover.protocol import viewer_messages
from handover.protocol.errors import Problem
from handover.transport.requests import hosts_of, signed_in_user
from handover.transport.sockets import Socket
from handover.usecases.spaces.live_view import LiveView
from handover.web.teams.guest_pages import COOKIE

TICK_SECONDS = 1
# The viewer echoes each tick among its input. If the last echo is this many ticks old, the input behind it was held
# up on the way. It is dropped, because it was meant for a page that may have changed since.
STALE_TICKS = 5


class ViewerSocket(Socket):
    messages_a_second = 500

    def admit(self) -> None:
        self._tick = self._echoed = 0
        self._view = LiveView(hosts_of(self), self.person_and_space, self._forward)

    def person_and_space(self) -> tuple[User, Space]:
        user = signed_in_user(self.header("cookie"))
        spaces = selectors.spaces(user).select_related("task", "holder")
        return user, selectors.get_or_404(spaces, self.scope["url_route"]["kwargs"]["id"])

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


class GuestSocket(ViewerSocket):
    """A guest sees the page only while they hold it. The host limits what they see and do there."""

    def person_and_space(self) -> tuple[User, Space]:
        link = guests.find_link(self.scope["url_route"]["kwargs"]["token"])
        browser = parse_cookie(self.header("cookie")).get(COOKIE, "")
        return guests.require_guest(link, browser), guests.require_holding(link, browser)
