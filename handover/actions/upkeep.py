"""What time does: deadlines, absent holders and idle spaces. Each is checked again under the lock."""

from collections.abc import Callable
from datetime import datetime

from django.conf import settings
from django.db.models import Exists, Max, OuterRef, Q

from handover import limits, rights
from handover.actions import dispatch, moves, retention, tasks
from handover.actions.base import changing_space, changing_task
from handover.control import Event, Ownership, State
from handover.models import AgentEvent, Invitation, Membership, Question, Space, Task


def sweep(*, now: datetime) -> None:
    pending = Question.objects.filter(space=OuterRef("pk"), status=Question.Status.PENDING)
    on_the_team = Membership.objects.filter(
        user=OuterRef("holder"), user__is_active=True, team=OuterRef("team"), role__in=rights.WORKERS
    )
    gone = Q(holder_seen_at__lt=now - limits.HOLDER_ABSENCE) | ~Q(Exists(on_the_team))
    idle = Q(ownership=Ownership.AGENT, active_at__lt=now - settings.IDLE_TIMEOUT)
    idle |= Q(ownership=Ownership.USER, holder=None, active_at__lt=now - limits.KEPT_SPACE_IDLE)

    move_all(Q(holder__isnull=False) & gone, Event.RELEASE)
    move_all(Q(Exists(pending.filter(expires_at__lte=now)), holder=None), Event.DEADLINE)
    dispatch.escalate_overdue(now=now)
    move_all(idle, Event.IDLE, why="Nobody used it for too long.", then=fail_if_emptied)


def move_all(due: Q, event: Event, why: str = "", then: Callable[[Task], None] | None = None) -> None:
    spaces = Space.objects.filter(due, state=State.OPEN)
    for found in spaces:
        with changing_space(found) as space:
            if spaces.filter(pk=space.pk).exists():
                moves.apply(space, event, None, space.pending_question(), why=why)
                if then:
                    then(space.task)


def fail_if_emptied(task: Task) -> None:
    tasks.end_if_emptied(task, Task.Status.FAILED, None)


def tidy(*, now: datetime) -> None:
    """The slower chores: what has grown old, and tasks whose only space was lost and never replaced."""
    AgentEvent.objects.filter(created_at__lt=now - limits.REPLAY).delete()
    Invitation.objects.filter(expires_at__lt=now).delete()
    if settings.RETENTION:
        retention.forget_before(cutoff=now - settings.RETENTION)
    stranded = Task.objects.filter(made_for_a_space=True, ended_at=None).annotate(last=Max("spaces__active_at"))
    for found in stranded.filter(last__lt=now - settings.IDLE_TIMEOUT).exclude(spaces__state=State.OPEN):
        with changing_task(found) as task:
            fail_if_emptied(task)
