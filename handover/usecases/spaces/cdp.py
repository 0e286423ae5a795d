"""An agent's own CDP client: who may connect one, and its connection to the host's gateway."""

from collections.abc import Callable

from handover import rights
from handover.actions import transitions
from handover.actions.spaces import spaces, tool_calls
from handover.infra.db import db
from handover.models import Agent, Question, Space
from handover.protocol.errors import Problem
from handover.protocol.host import Inbox, Send
from handover.usecases.caller import AgentCaller
from handover.usecases.spaces.control import DONE, ControlOutcome


def require_access(agent: Agent, space: Space) -> None:
    """Checked when a client connects, and again for as long as it stays. It may stay connected through a hold."""
    if not space.is_open:
        raise Problem(f"space_{space.state}", space.end_reason)
    rights.require_agent_permission(agent, "script", "CDP")
    rights.require_no_read_limit(space.task, "CDP")


async def get_address(caller: AgentCaller, space: Space, sign: Callable[[Space], str]) -> str:
    await db(transitions.require_agent_control, space)
    require_access(caller.agent, space)
    return sign(space)


async def revoke_cdp_addresses(caller: AgentCaller, space: Space) -> ControlOutcome:
    """End every CDP address of this space, and their connections."""
    await db(tool_calls.revoke_cdp_addresses, space=space)
    return DONE


async def attach(caller: AgentCaller, space: Space, send: Send, inbox: Inbox) -> None:
    """Carry a client's messages to the host and back, until cancelled."""
    await db(tool_calls.record_connection, space=space)
    space = await db(spaces.note_code, space=space)
    await caller.hosts.of(space).attach(space.lease, send, inbox)


async def note_use(space: Space) -> None:
    await db(tool_calls.note_use, space_id=space.id)


async def pending_question(space: Space) -> Question | None:
    return await db(space.pending_question)


async def status_of_question(caller: AgentCaller, id: str) -> str:
    """This does not check the CDP address again, so a client hears of a hand-off that ended by closing its space."""
    question = await db(Question.objects.select_related("space").get, pk=id)
    if question.space and not question.pending:
        await caller.hosts.wait_for_host(question.space)
    return question.status
