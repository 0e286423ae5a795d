from django.db import models
from django.db.models import Q

from handover.models.agents import Agent
from handover.models.base import Record
from handover.models.people import Team, User
from handover.protocol import limits


class Profile(Record):
    """A saved login. It belongs to one agent, unless a team admin shares it."""

    prefix = "prf"

    team = models.ForeignKey(Team, models.PROTECT, related_name="profiles")
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="profiles")
    name = models.CharField(max_length=limits.NAME)
    shared = models.BooleanField(default=False)
    sealed = models.BinaryField(default=b"")
    version = models.PositiveIntegerField(default=0)
    sites = models.JSONField(default=list)
    options = models.JSONField(default=dict)  # A site may end a session whose browser seems to have changed.
    saved_at = models.DateTimeField(null=True)
    signed_in_by = models.ManyToManyField(User, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["agent", "name"], name="one_profile_a_name"),
            models.UniqueConstraint(fields=["team", "name"], condition=Q(shared=True), name="one_shared_a_name"),
        ]

    def __str__(self) -> str:
        return self.name
