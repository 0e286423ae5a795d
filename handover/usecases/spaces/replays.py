"""Reading a task's steps, as its agent or as a person."""

import asyncio

from handover import selectors, serializers
from handover.actions.spaces import replays
from handover.infra.db import db
from handover.models import Agent, Step, Task, User
from handover.protocol.errors import Problem
from handover.serializers import StepJson
from handover.usecases.caller import AgentCaller, PersonCaller
from handover.usecases.paging import Page, page


async def list_steps(caller: AgentCaller | PersonCaller, task: Task, *, limit: int, cursor: str = "") -> Page[StepJson]:
    """A task's steps, oldest first, if an admin has turned replay on for its agent."""
    await db(replays.view, viewer=caller.actor, task=task, continues=bool(cursor))
    rows = Step.objects.filter(replay=task.pk)
    return await db(page, rows, serializers.step, newest_first=False, cursor=cursor, limit=limit)


async def picture_of_step(*, viewer: User | Agent, id: str) -> bytes:
    step = await db(selectors.step, viewer, id)
    await db(replays.view, viewer=viewer, task=step.replay.task, continues=True)
    try:
        if step.picture:
            return await asyncio.to_thread(step.picture.read, step.replay.key)
    except FileNotFoundError:
        raise Problem("not_found", "This step's picture is missing from the file store.") from None
    raise Problem("not_found", "This step has no picture.")
