"""Everyone who is looking at one space, and what each of them may see and do.

People connect to the space, not to a browser. They see and drive whichever browser the space shows.
"""

import asyncio

from handover.host.viewer.browser_view import BrowserView
from handover.host.viewer.connection import ViewerConnection
from handover.host.viewer.controls import Controls
from handover.host.viewer.guest import GuestTabs
from handover.lib.background import BackgroundTasks
from handover.protocol.host import Json, Send
from handover.protocol.viewer_messages import Ack, Listen, Signal, Tock, ViewerMessage, Visible

# After a hold, others get the picture again once the covered secrets have been painted.
REPAINT_SECONDS = 0.15


class Audience:
    def __init__(self, view: BrowserView) -> None:
        self._view = view
        self._connections: set[ViewerConnection] = set()
        self._holder: int | None = None
        self._only_viewer: int | None = None  # the one person who may see, if it is not everyone
        self._waiting = False  # The next holder is waiting for the agent's last action to finish.
        self._changing_browser = False
        self._waits_for_room = False  # The host has no place for the sealed browser yet.
        # The guests that have held this space, and what the one who holds it now may use. The others see nothing.
        self._guests: set[int] = set()
        self._guest_tabs: GuestTabs | None = None
        self._background = BackgroundTasks()
        self._reopening: asyncio.TimerHandle | None = None
        self._finding_fields: asyncio.Task[None] | None = None
        self._fields_wanted = False
        view.on_change, view.on_message = self._describe, self.tell_holder

    @property
    def view(self) -> BrowserView:
        return self._view

    @property
    def controls(self) -> Controls:
        return self._view.controls

    async def show(self, view: BrowserView) -> None:
        """Move every viewer, and the holder's input, to another browser. Nobody has to connect again."""
        old, self._view = self._view, view
        old.on_change = old.on_message = None
        old.controls.in_use = False
        if old.sound:
            old.sound.listen(None)
        view.on_change, view.on_message = self._describe, self.tell_holder
        view.controls.in_use = self._holder is not None
        self._guest_tabs = self._guest_tabs and GuestTabs(view.tabs)
        for connection in self._connections:
            connection.show(view.screen)
        self._follow_sound()
        self._describe()
        await old.controls.stop()

    def __len__(self) -> int:
        return len(self._connections)

    def join(self, person: int, send: Send, *, is_guest: bool = False) -> ViewerConnection:
        if is_guest:
            self._guests.add(person)
        connection = ViewerConnection(self._view.screen, person, send)
        self._connections.add(connection)
        self._restrict(self._only_viewer)
        return connection

    async def leave(self, connection: ViewerConnection) -> None:
        self._connections.discard(connection)
        self._follow_sound()
        if connection.person == self._holder:
            self.controls.submit(Signal(type="let_go"))
        await connection.close()

    async def close(self) -> None:
        self._holder = None
        await self._view.close()
        await self._background.stop()
        for connection in list(self._connections):
            await self.leave(connection)

    def receive(self, connection: ViewerConnection, message: ViewerMessage) -> None:
        if isinstance(message, Ack):
            connection.acknowledge(message.seq)
        elif isinstance(message, Visible):
            connection.set_visible(message.visible)
        elif isinstance(message, Listen):
            connection.wants_sound = message.on
            self._follow_sound()
        elif isinstance(message, Tock):
            pass
        elif message.type == "fields":
            self._fields_wanted = True
            if self._finding_fields is None or self._finding_fields.done():
                self._finding_fields = self._background.start(self._find_fields())
        elif connection.person == self._holder:
            if not self._guest_tabs:
                self.controls.submit(message)
            elif self._guest_tabs.keep_in_front() and (permitted := self._guest_tabs.permitted(message)):
                self.controls.submit(permitted)
        elif message.type == "sync":
            connection.tell({"type": "synced"})

    def suspend(self, next_holder: int | None) -> None:
        """Control is about to change: take no input, and at once hide the page from all but the next holder."""
        if self._reopening:
            self._reopening.cancel()
        if next_holder != self._holder:
            self._holder = self._guest_tabs = None
            self.controls.in_use = False
            self._follow_sound()
            self._choose_who_sees()
        if next_holder is not None and self._only_viewer is None:
            self._restrict(next_holder)

    def expect_another_browser(self, *, waits_for_room: bool = False) -> None:
        """Take no input even from a holder who stays, since it would reach the wrong one. `give_controls` ends this."""
        self._holder, self._changing_browser, self._waits_for_room = None, True, waits_for_room
        self.controls.in_use = False
        self._describe()

    def give_controls(self, holder: int | None, *, is_guest: bool = False) -> None:
        """Control has changed: take this person's input, or nobody's, and let those see the page who now may."""
        if is_guest and holder is not None:
            self._guests.add(holder)
            self._guest_tabs = self._guest_tabs or GuestTabs(self._view.tabs)
        self._holder, self._waiting, self._changing_browser, self._waits_for_room = holder, False, False, False
        self.controls.in_use = holder is not None
        self._follow_sound()
        if self._only_viewer not in (None, holder):
            self._reopening = asyncio.get_running_loop().call_later(REPAINT_SECONDS, self._restrict, holder)
            self._describe()
        else:
            self._restrict(holder)

    def _restrict(self, only: int | None) -> None:
        self._only_viewer = only
        self._choose_who_sees()
        self._describe()

    def _choose_who_sees(self) -> None:
        guest = self._holder if self._guest_tabs and self._guest_tabs.keep_in_front() else None
        for connection in self._connections:
            person = connection.person
            connection.allow(self._only_viewer in (None, person) and (person not in self._guests or person == guest))

    def say_waiting(self) -> None:
        """Show the next holder why the page does not answer yet. `give_controls` ends this."""
        self._waiting = True
        self._describe()

    def tell_holder(self, message: Json) -> None:
        if self._guest_tabs:
            message = {name: value for name, value in message.items() if name != "pdf"}  # a file of the space
        for connection in self._connections:
            if connection.person == self._holder:
                connection.tell(message)

    def _listeners(self) -> list[ViewerConnection]:
        return [each for each in self._connections if each.wants_sound and each.person == self._holder]

    def _follow_sound(self) -> None:
        if self._view.sound:
            self._view.sound.listen(self._play if self._listeners() else None)

    def _play(self, samples: bytes) -> None:
        for connection in self._listeners():
            connection.play(samples)

    def _describe(self) -> None:
        if self._guest_tabs:
            self._choose_who_sees()
        if self._connections and (described := self._view.describe()):
            for_watchers, for_holder = described
            if self._guest_tabs:
                for_holder = self._guest_tabs.page(for_holder)
            held_up = {
                "waiting": self._waiting,
                "changing_browser": self._changing_browser,
                "waits_for_room": self._waits_for_room,
            }
            for connection in self._connections:
                page = for_holder if connection.person == self._holder else for_watchers
                connection.tell(page | held_up)

    async def _find_fields(self) -> None:
        while self._fields_wanted:
            self._fields_wanted = False
            fields = await self._view.text_fields()
            for connection in self._connections:
                connection.tell({"type": "fields", "fields": fields})
