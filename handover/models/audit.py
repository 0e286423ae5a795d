from django.db import models
from django.utils import timezone

from handover.models.agents import Agent
from handover.models.conversations import Conversation
from handover.models.people import Team, User
from handover.models.spaces import Question, Space
from handover.models.tasks import Task


class AuditEntry(models.Model):
    """Who did what, and when. With neither a person nor an agent, the server did it."""

    team = models.ForeignKey(Team, models.PROTECT, related_name="+", db_index=False)
    created_at = models.DateTimeField(default=timezone.now)
    action = models.CharField(max_length=48)
    person = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    agent = models.ForeignKey(Agent, models.PROTECT, null=True, related_name="+")
    conversation = models.ForeignKey(Conversation, models.PROTECT, null=True, related_name="audit")
    task = models.ForeignKey(Task, models.PROTECT, null=True, related_name="+")
    space = models.ForeignKey(Space, models.PROTECT, null=True, related_name="+")
    question = models.ForeignKey(Question, models.PROTECT, null=True, related_name="+")
    detail = models.JSONField(default=dict)

    class Meta:
        verbose_name_plural = "audit trail"
        indexes = [models.Index(fields=["team", "-created_at"])]

    def __str__(self) -> str:
        return self.action

    @property
    def actor(self) -> User | Agent | None:
        return self.person or self.agent
