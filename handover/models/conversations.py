from django.db import models
from django.utils import timezone

from handover.models.agents import Agent
from handover.models.base import Record
from handover.models.people import Team, User
from handover.protocol import limits


class Conversation(Record):
    prefix = "cnv"

    team = models.ForeignKey(Team, models.PROTECT, related_name="conversations")
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="conversations")
    title = models.CharField(max_length=limits.TITLE)
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["team", "-updated_at"])]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return conversation_path(self.id)


def conversation_path(id: str) -> str:
    return f"/conversations/{id}"


class Message(Record):
    prefix = "msg"

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="messages")
    task = models.ForeignKey("Task", models.CASCADE, related_name="messages")
    position = models.PositiveIntegerField()
    # The person who wrote it. With none, the conversation's agent did.
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    text = models.TextField()
    unread = models.BooleanField(default=False)  # a follow-up that the agent has not been given yet

    class Meta:
        constraints = [models.UniqueConstraint(fields=["conversation", "position"], name="one_message_a_position")]

    def __str__(self) -> str:
        return self.text[:60]

    @property
    def author_name(self) -> str:
        return str(self.author or self.conversation.agent)

    @property
    def author_kind(self) -> str:
        return "person" if self.author_id else "agent"
