from django.db import models

from handover.models.agents import Agent
from handover.models.base import Record
from handover.models.people import Team, User
from handover.protocol import limits
from handover.protocol.approvals import Rule


class ApprovalRule(Record):
    """Requests that need a person's yes before they leave an agent's browser."""

    prefix = "rul"

    team = models.ForeignKey(Team, models.CASCADE, related_name="approval_rules")
    text = models.CharField(max_length=limits.APPROVAL_RULE)  # as `Rule` spells it
    agents = models.ManyToManyField(Agent, related_name="+")  # With none, it is for every agent.
    approvers = models.ManyToManyField(User, related_name="+")  # With none, it is asked as any question is.

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return self.text

    @property
    def meaning(self) -> str:
        return Rule.parse(self.text).meaning
