"""An agent's tasks, and what it says in them."""

import contextlib
import time

from handover import selectors, serializers
from handover.actions.spaces import tool_calls
from handover.actions.tasks import tasks, transcript
from handover.infra.db import db
from handover.models import Message, Task
from handover.models.agents import queue_topic
from handover.protocol.errors import invalid
from handover.serializers import MessageJson, TaskJson, ToolCallJson
from handover.usecases.caller import AgentCaller
from handover.usecases.paging import Page, page


async def list_tasks(caller: AgentCaller, *, limit: int, cursor: str = "") -> Page[TaskJson]:
    """This agent's tasks, newest first."""
    rows = selectors.agent_tasks(caller.agent)
    return await db(page, rows, serializers.task, newest_first=True, cursor=cursor, limit=limit)


async def create_task(
    caller: AgentCaller,
    *,
    title: str,
    owner: str = "",
    parent: str = "",
    conversation: str = "",
    read_limit: int | None = None,
) -> TaskJson:
    """Start a task, in a new conversation unless you name one or a parent."""
    agent = caller.agent

    def create() -> TaskJson:
        task = tasks.create_task(
            agent=agent,
            title=title,
            owner=selectors.teammate(agent.team_id, owner, field="owner") if owner else None,
            parent=selectors.agent_task(agent, parent) if parent else None,
            conversation=selectors.get_or_404(agent.conversations.all(), conversation) if conversation else None,
            read_limit=read_limit,
        )
        return serializers.task(task)

    return await caller.commit(create)


class NothingQueuedError(Exception):
    """Raised inside a commit, so that its Idempotency-Key stays free until a task has been taken."""


async def take_next_task(caller: AgentCaller, *, wait: float) -> TaskJson | None:
    """Take the oldest task that a person queued for this agent. Its first message says what they want."""

    def take() -> TaskJson:
        if (task := tasks.take_next_task(agent=caller.agent)) is None:
            raise NothingQueuedError
        return serializers.task(task)

    deadline, queued = time.monotonic() + wait, selectors.queued_tasks(caller.agent)
    while not caller.has_gone:
        with contextlib.suppress(NothingQueuedError):
            return await caller.commit(take)
        if not await caller.wait(deadline - time.monotonic(), queue_topic(caller.agent.id), queued.exists, bool):
            break
    return None


async def get_task(caller: AgentCaller, task: Task, *, wait: float) -> TaskJson:
    """A task. `wait` waits while it has not ended."""

    def read() -> TaskJson:
        return serializers.task(selectors.agent_task(caller.agent, task.id))

    return await caller.wait(wait, task.id, read, lambda shown: shown["status"] not in Task.LIVE)


async def list_messages(
    caller: AgentCaller, task: Task, *, wait: float, limit: int, after: str = ""
) -> Page[MessageJson]:
    """A task's messages, oldest first. `wait` waits until there is one, or the task has ended."""

    def read() -> tuple[list[MessageJson], bool]:
        has_ended = selectors.agent_task(caller.agent, task.id).ended
        rows = task.messages.select_related("author", "conversation__agent").order_by("position")
        if after:
            if (last := Message.objects.filter(conversation=task.conversation_id, pk=after).first()) is None:
                raise invalid("after", "Give the id of a message in this conversation")
            rows = rows.filter(position__gt=last.position)
        found = list(rows[: limit + 1])
        transcript.mark_read(ids=[message.id for message in found[:limit] if message.unread])
        return [serializers.message(message) for message in found], has_ended

    found, _ = await caller.wait(wait, task.id, read, any)
    return Page(found[:limit], {"after": found[limit - 1]["id"], "limit": limit} if len(found) > limit else None)


async def post_message(caller: AgentCaller, task: Task, *, text: str) -> MessageJson:
    """Say something to the team. It is saved in the transcript."""
    return await caller.commit(lambda: serializers.message(transcript.post_agent_message(task=task, text=text)))


async def report_progress(caller: AgentCaller, task: Task, *, text: str) -> TaskJson:
    """Replace the status line. It is never in the transcript."""
    return await caller.commit(lambda: serializers.task(tasks.report_progress(task=task, text=text)))


async def record_tool_call(caller: AgentCaller, task: Task, *, name: str, status: str) -> ToolCallJson:
    """Record a tool that you ran yourself: its name and status, and nothing else."""

    def record() -> ToolCallJson:
        return serializers.tool_call(tool_calls.record_own_tool_call(task=task, name=name, status=status))

    return await caller.commit(record)


async def finish_task(caller: AgentCaller, task: Task, *, status: str, result: str = "") -> TaskJson:
    """End a task. This cancels its live children, and closes the spaces that the agent owns in them."""
    return await caller.commit(lambda: serializers.task(tasks.finish_task(task=task, status=status, result=result)))
