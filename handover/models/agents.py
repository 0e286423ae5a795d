from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower
from django.utils import timezone

from handover.models.base import Record
from handover.models.people import Team
from handover.protocol import limits

PERMISSIONS = ("script", "desktop", "force", "guests")


class Agent(Record):
    prefix = "agt"

    class SealingPolicy(models.TextChoices):
        AUTO = "auto", "Wherever the agent has run code, or when somebody asks"
        ALWAYS = "always", "For every hand-off with the reason auth"
        ASKED = "asked", "Only when the agent or the person asks for it"
        NEVER = "never", "Never"

    team = models.ForeignKey(Team, models.PROTECT, related_name="agents")
    name = models.CharField(max_length=limits.NAME)
    permissions = models.JSONField(default=list, blank=True)
    sealing_policy = models.CharField(max_length=8, choices=SealingPolicy, default=SealingPolicy.AUTO)
    replay = models.BooleanField(default=False)  # Its steps are recorded.
    rate_limit = models.PositiveIntegerField(null=True)  # requests a second, in place of the server's setting
    is_demo = models.BooleanField(default=False, editable=False)
    is_assistant = models.BooleanField(default=False, editable=False)  # The server runs a worker for it.
    revoked_at = models.DateTimeField(null=True, editable=False)
    last_seq = models.BigIntegerField(default=0, editable=False)

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint("team", Lower("name"), condition=Q(revoked_at=None), name="one_agent_a_name")
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"/agents/{self.id}"

    @property
    def with_team(self) -> str:
        """Its name for a person who is on several teams, each of which may have an agent of that name."""
        return f"{self.name} ({self.team})"

    @property
    def may_run_code(self) -> bool:
        """Whether it can leave a script in a page, which would go on running while a person holds the space."""
        return self.may("script") or self.may("desktop")

    def may(self, permission: str) -> bool:
        return permission in self.permissions


ANY_QUEUE = "queue"


def queue_topic(agent_id: str) -> str:
    return f"{agent_id}.queue"


class AgentEvent(models.Model):
    """A message for an agent's worker sockets, kept so that one that was away can catch up."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="events")
    seq = models.BigIntegerField()
    type = models.CharField(max_length=32)
    # Set if the message is about this space's control. It is then sent only once the host has made the change.
    space = models.ForeignKey("Space", models.CASCADE, null=True, related_name="+")
    body = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "seq"], name="one_event_a_seq")]

    def __str__(self) -> str:
        return f"{self.type} #{self.seq}"
