"""The worker's websocket: an agent's news out, and its reports of progress in."""

from functools import partial

from django.conf import settings

from agents import bodies, tokens
from handover import selectors
from handover.infra.db import db
from handover.protocol.errors import Problem, invalid
from handover.transport.requests import hosts_of
from handover.transport.sockets import Socket
from handover.usecases.caller import AgentCaller
from handover.usecases.tasks import news, tasks


class WorkerSocket(Socket):
    messages_a_second = settings.RATE_LIMIT

    def admit(self) -> None:
        token = tokens.authenticate(self.header("authorization"))
        self._caller = AgentCaller(hosts_of(self), token.agent, partial(tokens.require_still_valid, token))
        after = self.query("after") or str(token.agent.last_seq)
        if not (after.isascii() and after.isdigit() and len(after) < 19):
            raise invalid("after", "Give the seq of the last message that you had")
        self._after = min(int(after), token.agent.last_seq)

    async def run(self) -> None:
        await news.follow(self._caller, self._after, self.send_json)

    async def received(self, text: str) -> None:
        try:
            await db(self._caller.check_credential)
            report = bodies.check(bodies.ProgressReport, bodies.parse_json(text.encode()))
            task = await db(selectors.agent_task, self._caller.agent, report["task"])
            await tasks.report_progress(self._caller, task, text=report["text"])
        except Problem as problem:
            await self.send_json(problem.as_json() | {"type": "error"})
