"""The sockets that keep pages up to date."""

import asyncio
from typing import Any

from handover import selectors
from handover.infra import events
from handover.infra.db import db
from handover.lib.background import BackgroundTasks
from handover.models import User
from handover.transport.requests import signed_in_user
from handover.transport.sockets import Socket
from handover.web.tasks import overview, parts

# Rendering waits this long after a hint, so that the agent hears first and a burst is rendered once.
SETTLE_SECONDS = 0.03


class PageSocket(Socket):
    """Sends the whole state on connecting, so a page that was away has missed nothing."""

    topics: list[str]

    def view(self, user: User) -> parts.View:
        raise NotImplementedError

    def user(self) -> User:
        return signed_in_user(self.header("cookie"))

    async def run(self) -> None:
        wakeup, shown = events.Wakeup(), parts.View({})
        with events.listening(wakeup, events.ACCESS, *self.topics):
            while True:
                view = await db(lambda: self.view(self.user()))
                html = {id: text for id, text in view.html.items() if shown.html.get(id) != text}
                # Sent even when nothing changed: the page takes silence for a dead connection.
                await self.send_json({"type": "view", "html": html, "state": view.state})
                shown = view
                await wakeup.wait(events.SOONEST_REREAD)
                await asyncio.sleep(SETTLE_SECONDS)


class TeamSocket(PageSocket):
    def admit(self) -> None:
        self.topics = [team.topic for team in selectors.teams(self.user())]


class InboxSocket(TeamSocket):
    def view(self, user: User) -> parts.View:
        return overview.inbox(user, page=self.query("page"), search=self.query("q"))


class BoardSocket(TeamSocket):
    def view(self, user: User) -> parts.View:
        return overview.board(user)


class AlertSocket(TeamSocket):
    def view(self, user: User) -> parts.View:
        return overview.alerts(user, here=self.query("here"))


class ConversationSocket(PageSocket):
    def admit(self) -> None:
        self._id = self.scope["url_route"]["kwargs"]["id"]
        self._pinned = self.query("space")
        self._questions: set[str] | None = None
        self.topics = [selectors.get_or_404(selectors.conversations(self.user()), self._id).id]

    def view(self, user: User) -> parts.View:
        conversation = selectors.get_or_404(selectors.conversations(user), self._id)
        view = parts.conversation(user, conversation, self._pinned, everything=bool(self.query("all")))
        known, self._questions = self._questions, set(view.state["questions"])
        if self._pinned and known is not None and self._questions - known and not view.state["holding"]:
            self._pinned = ""  # A new question brings its own space to the front.
            return self.view(user)
        return view

    async def run(self) -> None:
        sending = BackgroundTasks()

        def forward_progress(hint: dict[str, Any]) -> None:
            if "progress" in hint:
                sending.start(self.send_json({"type": "user_progress", "task": hint["task"], "text": hint["progress"]}))

        with events.listening(forward_progress, self._id):
            await super().run()
