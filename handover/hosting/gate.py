"""The one gate. Every tool call passes the lock, the permissions and the read limit here."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from handover.actions import moves, work
from handover.actions.base import require_live
from handover.background import Background
from handover.db import db
from handover.errors import Problem
from handover.host import tools
from handover.host.egress import fetching
from handover.host.interface import Call, Json
from handover.hosting.keeper import keeper
from handover.models import Agent, Space, Task, ToolCall

FLUSH_SECONDS = 0.25


class CallLog:
    """Records tool calls a few at a time, so that no call waits for the disk."""

    def __init__(self) -> None:
        self._unsaved: dict[str, ToolCall] = {}
        self._background = Background()
        self._flushing: asyncio.Task[None] | None = None

    def note(self, call: ToolCall, status: str) -> None:
        call.status = status
        self._unsaved[call.id] = call
        if self._flushing is None or self._flushing.done():
            self._flushing = self._background.start(self._flush())

    async def finish(self) -> None:
        await self._background.finish()

    async def _flush(self) -> None:
        while self._unsaved:
            await asyncio.sleep(FLUSH_SECONDS)
            calls, self._unsaved = self._unsaved, {}
            await db(work.record_tool_calls, calls=calls.values())


call_log = CallLog()


async def call_tool(*, agent: Agent, space: Space, name: str, args: Json) -> Json:
    """`space` may be a moment old: the host refuses an epoch that has passed."""
    tool, task = tools.find(name), space.task
    if not space.agent_drives:
        if space.is_open:
            call_log.note(new_call(name, task, space), "refused")
        await db(moves.require_agent_control, space)
    if tool.needs:
        require_permission(agent, task if tool.runs_code else None, tool.needs, name)
    tool.parse(args)
    try:
        async with accounted(name, task, space, reads=tool.reads):
            return await keeper.host(space).call(space.lease, Call(name, args, bounded=bool(task.budgets)))
    except Problem as problem:
        if problem.code in ("user_in_control", "space_lost", "space_closed"):
            raise await db(as_things_stand, problem, space) from None
        raise


def require_permission(agent: Agent, task: Task | None, permission: str, what: str) -> None:
    """With a task, also that it has no read limit."""
    if not agent.may(permission):
        raise Problem("forbidden", f"{what} needs the {permission} permission, which this agent does not have.")
    if task and task.budgets:
        raise Problem("forbidden", f"A task with a read limit cannot use {what}. Use snapshot.")


async def fetch(*, agent: Agent, task: Task, url: str) -> Json:
    require_live(task)
    async with accounted("fetch", task, None, reads=True):
        return await fetching.fetch(url, keeper.config, await db(keeper.policy, agent))


def new_call(name: str, task: Task, space: Space | None) -> ToolCall:
    return ToolCall(id=ToolCall.new_id(), conversation_id=task.conversation_id, task=task, space=space, name=name)


@contextlib.asynccontextmanager
async def accounted(name: str, task: Task, space: Space | None, *, reads: bool) -> AsyncIterator[None]:
    read = await db(work.reserve_read, task=task, space=space) if reads and task.budgets else None
    call = new_call(name, task, space)
    call_log.note(call, "running")
    try:
        yield
    except BaseException as error:
        interrupted = not isinstance(error, Problem) or error.code == "user_in_control"
        call_log.note(call, "interrupted" if interrupted else "failed")
        if read:
            await db(work.refund_read, read=read)
        raise
    call_log.note(call, "done")


def as_things_stand(problem: Problem, space: Space) -> Problem:
    """The host knows that it refused. The database knows why."""
    space = Space.objects.get(pk=space.pk)
    if not space.is_open:
        return Problem(f"space_{space.state}", f"This space is {space.state}. {space.end_reason}", **problem.extra)
    if problem.code == "user_in_control":
        return moves.locked(space.pending_question(), problem.extra["outcome"])
    return problem
