import dataclasses
from typing import TYPE_CHECKING, Any

from django.db import models
from django.db.models import Q
from django.utils import timezone

from handover.models.agents import Agent
from handover.models.base import Record, choices
from handover.models.conversations import Conversation, conversation_path
from handover.models.people import Team, User
from handover.models.profiles import Profile
from handover.models.tasks import Task
from handover.protocol import limits
from handover.protocol.control import Ownership, State
from handover.protocol.hold import Hold
from handover.protocol.host import Lease

if TYPE_CHECKING:
    from handover.models.questions import Question


class HoldField(models.JSONField):
    """A `Hold`, stored as a JSON object."""

    def deconstruct(self) -> Any:
        """Migrations see plain JSON, so that an old one does not depend on what a `Hold` has today."""
        name, _, args, options = super().deconstruct()
        return name, "django.db.models.JSONField", args, options | {"default": dict}

    def clone(self) -> Any:
        return models.JSONField(default=dict)

    def from_db_value(self, *args: Any) -> Hold | None:
        return self.to_python(super().from_db_value(*args))

    def to_python(self, value: Any) -> Hold | None:
        return Hold(**value) if isinstance(value, dict) else value

    def get_prep_value(self, value: Any) -> Any:
        return dataclasses.asdict(value) if isinstance(value, Hold) else value

    def value_to_string(self, space: models.Model) -> Any:
        return self.get_prep_value(self.value_from_object(space))


class Space(Record):
    prefix = "spc"

    team = models.ForeignKey(Team, models.PROTECT, related_name="spaces")
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="spaces")
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="spaces")
    task = models.ForeignKey(Task, models.CASCADE, related_name="spaces")
    name = models.CharField(max_length=limits.NAME)
    kind = models.CharField(max_length=16, default="browser")
    options = models.JSONField(default=dict)  # Those of `protocol.options.Options` that were chosen.
    host = models.CharField(max_length=200, blank=True)  # Its address; blank for the one inside the server.
    state = models.CharField(max_length=16, choices=choices(State), default=State.OPEN.value)
    ownership = models.CharField(max_length=32, choices=choices(Ownership), default=Ownership.AGENT.value)
    holder = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    holder_seen_at = models.DateTimeField(null=True)
    # These two, with the ownership and the holder, make up the `Lease`. Only actions/transitions.py writes them.
    epoch = models.PositiveIntegerField(default=0)
    hold: Hold = HoldField(default=Hold)  # type: ignore[assignment]
    # The agent has had a script, a CDP client or a desktop here, and may have left something that sees what is typed.
    has_run_code = models.BooleanField(default=False)
    done_at = models.DateTimeField(null=True)  # The page shows `done_when`, so the hand-off ends at this time.
    cdp_generation = models.PositiveIntegerField(default=0)  # Raising it revokes the space's CDP addresses.
    has_free_read = models.BooleanField(default=False)
    profile = models.ForeignKey(Profile, models.PROTECT, null=True, related_name="spaces")
    profile_version = models.PositiveIntegerField(default=0)
    # It may write to its profile. Once it has ended, this stays true until its last save, so any process can make that.
    keeps_login = models.BooleanField(default=True)
    login_revision = models.IntegerField(default=0)  # the host's count of changes to the login, as last saved
    # The last epoch at which the agent got the space from people, and from whom. What they did before may be saved.
    given_epoch = models.PositiveIntegerField(default=0)
    given_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    last_url = models.CharField(max_length=limits.VISITED_URL, blank=True)  # without its query or fragment
    site = models.CharField(max_length=255, blank=True)  # the host name in last_url
    active_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)
    end_reason = models.CharField(max_length=200, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["agent", "name", "-created_at"]),
            models.Index(fields=["state", "team"]),
            models.Index(fields=["team", "ended_at"]),
            models.Index(fields=["profile"], condition=Q(keeps_login=True, profile__isnull=False), name="still_saving"),
        ]
        constraints = [
            models.UniqueConstraint(fields=["agent", "name"], condition=Q(state="open"), name="one_open_space_a_name"),
            models.CheckConstraint(condition=Q(holder=None) | ~Q(ownership="agent"), name="one_driver"),
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"{conversation_path(self.conversation_id)}?space={self.id}"

    @property
    def is_open(self) -> bool:
        return self.state == State.OPEN

    @property
    def agent_drives(self) -> bool:
        return self.is_open and self.ownership == Ownership.AGENT

    @property
    def lease(self) -> Lease:
        return Lease(self.id, self.epoch, self.agent_drives, self.holder_id, self.hold)

    def pending_question(self) -> "Question | None":
        return self.questions.filter(status="pending").select_related("assignee").first()
