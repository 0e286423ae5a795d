"""The record of an agent's tool calls and CDP connections, and the count of its reads."""

from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import F
from django.utils import timezone

from handover.actions.base import audit, lock_conversation, lock_task, require_live
from handover.infra import events
from handover.models import Space, Task, ToolCall
from handover.protocol.control import Ownership
from handover.protocol.errors import Problem

NEVER_RAN = ("refused", "skipped")


def record_own_tool_call(*, task: Task, name: str, status: str) -> ToolCall:
    with lock_task(task) as task:
        require_live(task)
        events.publish(task.conversation_id)
        return ToolCall.objects.create(conversation_id=task.conversation_id, task=task, name=name, status=status)


def record_tool_calls(*, calls: Collection[ToolCall]) -> None:
    """Save or update these records. It uses no transaction: locking several spaces could deadlock with an action."""
    ToolCall.objects.bulk_create(calls, update_conflicts=True, unique_fields=["id"], update_fields=["status"])
    for id in {call.space_id for call in calls if call.status not in NEVER_RAN}:
        if id:
            note_use(space_id=id)
    events.publish(*{call.conversation_id for call in calls})


def record_connection(*, space: Space) -> None:
    """A CDP client's commands are not recorded, so the trail at least says that there was one."""
    with lock_conversation(space.conversation_id):
        space.tool_calls.create(
            conversation_id=space.conversation_id, task_id=space.task_id, name="cdp", status="connected"
        )
        audit("cdp.connected", space.agent, space)


def revoke_cdp_addresses(*, space: Space) -> None:
    with lock_conversation(space.conversation_id):
        Space.objects.filter(pk=space.pk).update(cdp_generation=F("cdp_generation") + 1)
        audit("cdp.revoked", space.agent, space)


def note_use(*, space_id: str) -> None:
    """Put off the space's idle time-out. An agent that is locked out cannot keep a space open by trying."""
    Space.objects.filter(pk=space_id, ownership=Ownership.AGENT).update(active_at=timezone.now())


@dataclass(frozen=True)
class Read:
    """A read that has been paid for in advance, so that concurrent ones cannot overrun a limit."""

    task: Task
    free_in: Space | None = None


def reserve_read(*, task: Task, space: Space | None) -> Read:
    with lock_conversation(task.conversation_id):
        if space and Space.objects.filter(pk=space.pk, has_free_read=True).update(has_free_read=False):
            return Read(task, free_in=space)
        with_room = Task.objects.filter(pk__in=task.budgets, reads_used__lt=F("read_limit"))
        if with_room.update(reads_used=F("reads_used") + 1) < len(task.budgets):
            raise Problem("read_limit_reached", "This task has used all of its reads.")
    return Read(task)


def refund_read(*, read: Read) -> None:
    """Give back a read that failed, since only one that succeeded counts against the limit."""
    with lock_conversation(read.task.conversation_id):
        if read.free_in:
            Space.objects.filter(pk=read.free_in.pk).update(has_free_read=True)
        else:
            Task.objects.filter(pk__in=read.task.budgets).update(reads_used=F("reads_used") - 1)
