"""An agent's work, as far as it is recorded: its tool calls, and its budget of reads."""

from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import F
from django.utils import timezone

from handover import events
from handover.actions.base import audit, changing, changing_task, require_live
from handover.errors import Problem
from handover.models import Space, Task, ToolCall


def record_own_tool_call(*, task: Task, name: str, status: str) -> ToolCall:
    with changing_task(task) as task:
        require_live(task)
        events.publish(task.conversation_id)
        return ToolCall.objects.create(conversation_id=task.conversation_id, task=task, name=name, status=status)


def record_tool_calls(*, calls: Collection[ToolCall]) -> None:
    """No transaction: holding several spaces' rows at once could deadlock with an action."""
    ToolCall.objects.bulk_create(calls, update_conflicts=True, unique_fields=["id"], update_fields=["status"])
    for id in {call.space_id for call in calls}:
        Space.objects.filter(pk=id or "").update(active_at=timezone.now())
    events.publish(*{call.conversation_id for call in calls})


def record_connection(*, space: Space) -> None:
    """A CDP client's commands are not recorded, so the trail at least says that there was one."""
    with changing(space.conversation_id):
        space.tool_calls.create(
            conversation_id=space.conversation_id, task_id=space.task_id, name="cdp", status="connected"
        )
        audit("cdp.connected", space.agent, space)


def revoke_cdp_addresses(*, space: Space) -> None:
    with changing(space.conversation_id):
        Space.objects.filter(pk=space.pk).update(cdp_generation=F("cdp_generation") + 1)
        audit("cdp.revoked", space.agent, space)


def note_use(*, space: Space) -> None:
    Space.objects.filter(pk=space.pk).update(active_at=timezone.now())


@dataclass(frozen=True)
class Read:
    """A read that has been paid for in advance, so that concurrent ones cannot overrun a limit."""

    task: Task
    free_in: Space | None = None


def reserve_read(*, task: Task, space: Space | None) -> Read:
    with changing(task.conversation_id):
        if space and Space.objects.filter(pk=space.pk, has_free_read=True).update(has_free_read=False):
            return Read(task, free_in=space)
        with_room = Task.objects.filter(pk__in=task.budgets, reads_used__lt=F("read_limit"))
        if with_room.update(reads_used=F("reads_used") + 1) < len(task.budgets):
            raise Problem("read_limit_reached", "This task has used all of its reads.")
    return Read(task)


def refund_read(*, read: Read) -> None:
    """Only a read that succeeded counts."""
    with changing(read.task.conversation_id):
        if read.free_in:
            Space.objects.filter(pk=read.free_in.pk).update(has_free_read=True)
        else:
            Task.objects.filter(pk__in=read.task.budgets).update(reads_used=F("reads_used") - 1)
