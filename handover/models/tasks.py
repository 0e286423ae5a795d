from django.db import models
from django.db.models import Q

from handover.models.agents import Agent
from handover.models.base import Record
from handover.models.conversations import Conversation, conversation_path
from handover.models.people import User
from handover.protocol import limits


class Task(Record):
    prefix = "tsk"

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        WAITING = "waiting"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    LIVE = (Status.QUEUED, Status.RUNNING, Status.WAITING)

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="tasks")
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="tasks")
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="children")
    owner = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    title = models.CharField(max_length=limits.TITLE)
    status = models.CharField(max_length=16, choices=Status, default=Status.RUNNING)
    progress = models.CharField(max_length=limits.PROGRESS, blank=True)
    depth = models.PositiveSmallIntegerField(default=0)
    made_for_a_space = models.BooleanField(default=False)
    read_limit = models.PositiveIntegerField(null=True)
    reads_used = models.PositiveIntegerField(default=0)
    # The ids of the tasks whose read limits bind this one: itself and its ancestors, where they have one.
    budgets = models.JSONField(default=list)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["agent", "-created_at"]),
            models.Index(fields=["status", "agent", "created_at"], condition=Q(ended_at=None), name="live_tasks"),
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return conversation_path(self.conversation_id)

    @property
    def ended(self) -> bool:
        return self.status not in self.LIVE

    @property
    def reads_remaining(self) -> int | None:
        budgets = [self] if self.budgets == [self.id] else Task.objects.filter(id__in=self.budgets)
        return min(((task.read_limit or 0) - task.reads_used for task in budgets), default=None)


class ToolCall(Record):
    """A name and a status. Arguments and results are never stored."""

    prefix = "tcl"

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="tool_calls", db_index=False)
    task = models.ForeignKey(Task, models.CASCADE, related_name="tool_calls")
    space = models.ForeignKey("Space", models.CASCADE, null=True, related_name="tool_calls")
    name = models.CharField(max_length=limits.NAME)
    status = models.CharField(max_length=32)

    class Meta:
        indexes = [models.Index(fields=["conversation", "-created_at"])]

    def __str__(self) -> str:
        return self.name
