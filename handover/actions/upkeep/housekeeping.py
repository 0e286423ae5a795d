"""What time does: deadlines, absent holders and idle spaces. Each is checked again under the lock."""

from collections.abc import Callable
from datetime import datetime

from django.conf import settings
from django.db.models import Exists, Max, OuterRef, Q

from handover import rights, selectors
from handover.actions import transitions
from handover.actions.base import lock_space, lock_task
from handover.actions.signing_in import credential_use
from handover.actions.spaces import holding
from handover.actions.tasks import tasks
from handover.actions.teams import dispatch
from handover.actions.upkeep import retention
from handover.models import AgentEvent, Credential, Invitation, Membership, Question, Space, Submission, Task
from handover.protocol import limits
from handover.protocol.control import Event, Ownership, State


def sweep(*, now: datetime) -> None:
    """Every web process runs this."""
    on_the_team = Membership.objects.filter(
        user=OuterRef("holder"), user__is_active=True, team=OuterRef("team"), role__in=rights.WORKERS
    )
    let_in = selectors.live_guest_links().filter(guest=OuterRef("holder"))
    gone = Q(holder_seen_at__lt=now - limits.HOLDER_ABSENCE) | ~Q(Exists(on_the_team) | Exists(let_in))
    awaiting_a_reply = Question.objects.filter(task=OuterRef("task"), ended_at=None, space=None)
    idle = Q(~Exists(awaiting_a_reply), ownership=Ownership.AGENT, active_at__lt=now - settings.IDLE_TIMEOUT)
    idle |= Q(ownership=Ownership.USER, holder=None, active_at__lt=now - limits.KEPT_SPACE_IDLE)

    for_each_open_space(Q(holder__isnull=False) & gone, lambda space: holding.release_holder(space, None))
    for_each_open_space(Q(done_at__lte=now), holding.end_by_sign)
    dispatch.expire_overdue(now=now)
    dispatch.escalate_overdue(now=now)
    for_each_open_space(idle, close_idle)


def for_each_open_space(due: Q, act: Callable[[Space], None]) -> None:
    spaces = Space.objects.filter(due, state=State.OPEN)
    for found in spaces:
        with lock_space(found) as space:
            if spaces.filter(pk=space.pk).exists():
                act(space)


def close_idle(space: Space) -> None:
    transitions.apply(space, Event.IDLE, None, space.pending_question(), why="Nobody used it for too long.")
    fail_if_no_spaces_left(space.task)


def fail_if_no_spaces_left(task: Task) -> None:
    tasks.end_if_no_spaces_left(task, Task.Status.FAILED, None)


def tidy(*, now: datetime) -> None:
    """Runs every few minutes. It deletes what has grown old, and fails tasks whose lost space was never replaced."""
    AgentEvent.objects.filter(created_at__lt=now - limits.AGENT_EVENTS_KEPT).delete()
    Invitation.objects.filter(expires_at__lt=now).delete()
    Submission.objects.filter(created_at__lt=now - limits.REPEATED_FORM).delete()
    Credential.objects.filter(shared_at__lt=now - credential_use.SHARED_FOR).update(shared_login=b"", shared_at=None)
    if settings.RETENTION:
        retention.forget_before(cutoff=now - settings.RETENTION)
    stranded = Task.objects.filter(made_for_a_space=True, ended_at=None).annotate(last=Max("spaces__active_at"))
    for found in stranded.filter(last__lt=now - settings.IDLE_TIMEOUT).exclude(spaces__state=State.OPEN):
        with lock_task(found) as task:
            fail_if_no_spaces_left(task)
