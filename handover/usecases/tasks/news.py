"""An agent's messages, as its worker's socket gets them: in order, and with no polling."""

import math
from collections.abc import Awaitable, Callable

from handover.actions.tasks import transcript
from handover.infra import events
from handover.infra.db import db
from handover.models import AgentEvent, Question, Space
from handover.protocol.errors import ignoring_outages
from handover.protocol.host import Json
from handover.usecases.caller import AgentCaller

AT_A_TIME = 200
RETRY_SECONDS = 1
# Raw SQL, because building these queries with the ORM took a fifth of the time from Done to the agent.
UNSENT = "SELECT * FROM handover_agentevent WHERE agent_id = %s AND seq > %s ORDER BY seq LIMIT %s"
SPACE = "SELECT * FROM handover_space WHERE id = %s"


async def follow(caller: AgentCaller, after: int, send: Callable[[Json], Awaitable[None]]) -> None:
    """Send each message whose `seq` is above `after`, until cancelled or the token is revoked."""
    wakeup = events.Wakeup()
    with events.listening(wakeup, caller.agent.id, events.ACCESS):
        while True:
            pause: float = RETRY_SECONDS
            with ignoring_outages():
                unsent = await db(read_unsent, caller, after)
                for event in unsent:
                    if event.space:
                        await caller.hosts.wait_for_host(event.space)
                    if event.type == "question_closed" and event.body["question"].get("request"):
                        for question in (await db(Question.objects.in_bulk, [event.body["question"]["id"]])).values():
                            await caller.hosts.pass_on_decision(question)
                    await send({"seq": event.seq, **event.body})
                    after = event.seq
                pause = 0 if len(unsent) == AT_A_TIME else math.inf
            await wakeup.wait(pause)


def read_unsent(caller: AgentCaller, after: int) -> list[AgentEvent]:
    unsent = list(AgentEvent.objects.raw(UNSENT, [caller.agent.id, after, AT_A_TIME]))
    caller.check_credential()  # This comes second, so that nothing written after a revocation is sent.
    spaces = {id: row for id in {event.space_id for event in unsent} if id for row in Space.objects.raw(SPACE, [id])}
    for event in unsent:
        event.space = spaces.get(event.space_id or "")
    transcript.mark_read(ids=[event.body["message"]["id"] for event in unsent if event.type == "message"])
    return unsent
