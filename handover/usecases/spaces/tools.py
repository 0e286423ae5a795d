"""Tool calls. Every one passes the lock, the permissions and the read limit here, so no tool has to check them."""

import contextlib
from collections.abc import AsyncIterator, Coroutine, Sequence
from typing import Any

from handover import rights
from handover.actions import transitions
from handover.actions.base import require_live
from handover.actions.spaces import replays, spaces, tool_calls, visits
from handover.infra.db import db
from handover.models import Agent, Space, Task
from handover.protocol import limits, tools
from handover.protocol.addresses import recordable
from handover.protocol.errors import Problem
from handover.protocol.host import Call, Fetched, Json
from handover.protocol.replay import RecordedStep
from handover.spaces.hosts import Hosts
from handover.usecases.caller import AgentCaller

MAX_BATCH_CHARACTERS = 32_000_000


async def lacks_desktops(hosts: Hosts, agent: Agent) -> bool:
    """Whether this agent may open a desktop, but none can run. It is then offered no tool for one."""
    return agent.may("desktop") and await hosts.fleet.lacks_desktops()


async def allowed_tools(caller: AgentCaller) -> list[tools.Tool]:
    allowed = [tool for tool in tools.TOOLS.values() if not tool.needs or caller.agent.may(tool.needs)]
    is_lacking = await lacks_desktops(caller.hosts, caller.agent)
    return [tool for tool in allowed if not (tool.on_desktop and is_lacking)]


async def call_tool(caller: AgentCaller, space: Space, name: str, args: Json) -> Json:
    return await while_authorised(caller, run_call(caller, space, name, args))


async def while_authorised(caller: AgentCaller, work: Coroutine[Any, Any, Json]) -> Json:
    """Only a token that ends in the middle of a call leaves it with no word on whether it acted."""
    try:
        return await caller.while_authorised(work)
    except Problem as problem:
        problem.extra.setdefault("outcome", "unknown")
        raise


async def fetch(caller: AgentCaller, task: Task, *, url: str) -> Fetched:
    """Read a public page's text, without any space's cookies. It works while a person holds a space."""

    async def read() -> Fetched:
        step = RecordedStep("fetch", recordable(url)[: limits.VISITED_URL], status="failed")
        try:
            async with recorded(caller, "fetch", task, None), counted_read(task, None):
                page = await caller.hosts.internet.read_page(url, await caller.hosts.policy(caller.agent))
            step.status = "done"
            return page
        except Problem as problem:
            if problem.code == "address_blocked":
                rule = problem.extra.get("rule", "scheme")
                await db(visits.record_refusal, caller.agent, task, url=step.url, rule=rule)
            raise
        finally:
            if caller.agent.replay:
                await db(replays.record_steps, task=task, space=None, steps=[step], pictures={})

    require_live(task)
    return await caller.while_authorised(read())


async def run_call(
    caller: AgentCaller,
    space: Space,
    name: str,
    args: Json,
    earlier_results: Sequence[Json] = (),
    as_text: bool = False,
) -> Json:
    """The host says of each of its failures whether the tool had acted. Any other has kept the call from starting."""
    try:
        return await check_and_call(caller, space, name, args, earlier_results, as_text)
    except Problem as problem:
        problem.extra.setdefault("outcome", "not_started")
        raise


async def check_and_call(
    caller: AgentCaller, space: Space, name: str, args: Json, earlier_results: Sequence[Json], as_text: bool
) -> Json:
    """`space` may have been read a moment ago. That is safe, because the host refuses a lease that is out of date."""
    tool, task = tools.find(name), space.task
    if not space.is_open:
        await db(transitions.require_agent_control, space)
    async with recorded(caller, name, task, space):
        if not space.agent_drives:
            await db(transitions.require_agent_control, space)
        if tool.needs:
            rights.require_agent_permission(caller.agent, tool.needs, name)
        if tool.runs_code:
            rights.require_no_read_limit(task, name)
        if sum(len(result.get("data", "")) for result in earlier_results) > MAX_BATCH_CHARACTERS:
            raise Problem("too_large", "This batch's screenshots are too large. Send the rest apart.")
        tool.parse(args)
        lease = space.lease
        if tool.runs_code and not space.has_run_code:
            lease = (await db(spaces.note_code, space=space)).lease
        try:
            async with counted_read(task, space) if tool.reads else contextlib.nullcontext():
                call = Call(
                    name,
                    args,
                    has_read_limit=bool(task.budgets),
                    notes_page_before=as_text,
                    continues_text=as_text and bool(earlier_results),
                )
                return await caller.hosts.of(space).call(lease, call)
        except Problem as problem:
            if problem.code == "internal":
                problem.extra.setdefault("outcome", "unknown")
            if problem.code in ("user_in_control", "space_lost", "space_closed"):
                raise await db(with_current_state, problem, space) from None
            raise


@contextlib.asynccontextmanager
async def recorded(caller: AgentCaller, name: str, task: Task, space: Space | None) -> AsyncIterator[None]:
    """Keep the call's name and how it ended, for the conversation's execution details."""
    log = caller.hosts.tool_calls
    call = log.add(name, task, space, "running")
    try:
        yield
    except BaseException as error:
        log.set_status(call, status_after(error))
        raise
    log.set_status(call, "done")


def status_after(error: BaseException) -> str:
    if not isinstance(error, Problem):
        return "interrupted"
    if error.code == "user_in_control":
        return "interrupted" if error.started else "refused"
    if error.code in ("space_closed", "space_lost") and error.started:
        return "interrupted"
    return "refused" if error.code in ("forbidden", "read_limit_reached") else "failed"


@contextlib.asynccontextmanager
async def counted_read(task: Task, space: Space | None) -> AsyncIterator[None]:
    """Count a read against the task's limit, if it has one. A read that fails is given back."""
    read = await db(tool_calls.reserve_read, task=task, space=space) if task.budgets else None
    try:
        yield
    except BaseException:
        if read:
            await db(tool_calls.refund_read, read=read)
        raise


def with_current_state(problem: Problem, space: Space) -> Problem:
    """The host's refusal, with what only the database knows: the pending question, or why the space ended."""
    space = Space.objects.get(pk=space.pk)
    if not space.is_open:
        return Problem(f"space_{space.state}", f"This space is {space.state}. {space.end_reason}", **problem.extra)
    if problem.code == "user_in_control":
        return transitions.locked(space.pending_question(), problem.extra["outcome"])
    return problem
