"""The worker's websocket: an agent's news, in order and with no polling."""

import math
from typing import Any

from django.conf import settings

from agents import tokens
from agents.api import bodies
from handover import events, selectors
from handover.actions import tasks
from handover.db import db
from handover.errors import Problem, invalid
from handover.hosting.keeper import keeper
from handover.models import Agent, AgentEvent, Space
from handover.sockets import Socket, despite_an_outage

PAGE = 200
RETRY_SECONDS = 1
# Written out, because building it with the ORM took a fifth of the time from Done to the agent.
NEWS = """SELECT event.* FROM handover_agentevent event
    JOIN agents_token token ON token.agent_id = event.agent_id JOIN handover_agent agent ON agent.id = event.agent_id
    WHERE token.id = %s AND token.revoked_at IS NULL AND agent.revoked_at IS NULL AND event.seq > %s
    ORDER BY event.seq LIMIT %s"""


class WorkerSocket(Socket):
    messages_a_second = settings.RATE_LIMIT
    agent: Agent

    def admit(self) -> None:
        self._token = tokens.token_in(self.header("authorization"))
        self.agent = self._token.agent
        after = self.query("after") or str(self.agent.last_seq)
        if not (after.isascii() and after.isdigit() and len(after) < 19):
            raise invalid("after", "Give the seq of the last message that you had")
        self._seq = min(int(after), self.agent.last_seq)

    async def run(self) -> None:
        bell = events.Bell()
        with events.listening(bell, self.agent.id, events.ACCESS):
            while True:
                patience: float = RETRY_SECONDS
                with despite_an_outage():
                    while await self._send_news() == PAGE:
                        pass
                    patience = math.inf
                await bell.wait(patience)

    async def _send_news(self) -> int:
        news = await db(self._read)
        for event in news:
            if event.space:
                await keeper.agree(event.space)
            await self.send_json({"seq": event.seq, **event.body})
            self._seq = event.seq
        return len(news)

    def _read(self) -> list[AgentEvent]:
        """A revoked token finds no news, so only then does it need a check of its own."""
        news = list(AgentEvent.objects.raw(NEWS, [self._token.pk, self._seq, PAGE]))
        spaces = {id: Space.objects.get(pk=id) for id in {event.space_id for event in news} if id}
        for event in news:
            event.space = spaces.get(event.space_id or "")
        if not news:
            tokens.authenticate(self.header("authorization"))
        return news

    async def received(self, text: str) -> None:
        try:
            await db(self._report_progress, bodies.parse_json(text.encode()))
        except Problem as problem:
            await self.send_json(problem.as_json() | {"type": "error"})

    def _report_progress(self, message: dict[str, Any]) -> None:
        tokens.authenticate(self.header("authorization"))
        report = bodies.check(bodies.ProgressReport, message)
        tasks.report_progress(
            task=selectors.one(selectors.agent_tasks(self.agent), report["task"]), text=report["text"]
        )
