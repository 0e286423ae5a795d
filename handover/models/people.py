from datetime import timedelta

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models.functions import Lower

from handover.models.base import Record
from handover.protocol import limits
from handover.protocol.host import Policy


class User(AbstractUser):
    notify_by_email = models.BooleanField(default=True)
    notify_in_browser = models.BooleanField(default=True)
    # If this is off, they are told only of questions that are for them by name.
    notify_for_team = models.BooleanField(default=True)
    # A guest has a row so that they can hold a space and stand in the audit trail. It is inactive, on no team, and has
    # no password or address, so it opens nothing. Its `first_name` says who the guest is.
    is_guest = models.BooleanField(default=False, editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                Lower("username"), name="one_user_a_name", violation_error_message="That name is taken."
            )
        ]

    def __str__(self) -> str:
        return self.first_name if self.is_guest else self.username


class Team(models.Model):
    name = models.CharField(max_length=limits.NAME)
    allowed_hosts = models.JSONField(default=list, editable=False)
    denied_hosts = models.JSONField(default=list, editable=False)
    plain_http_origins = models.JSONField(default=list, editable=False)  # at which its credentials may be typed
    rules_version = models.PositiveIntegerField(default=0, editable=False)
    escalate_after = models.DurationField(default=timedelta(minutes=10), editable=False)

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                Lower("name"), name="one_team_a_name", violation_error_message="That name is taken."
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def topic(self) -> str:
        return team_topic(self.pk)

    @property
    def policy(self) -> Policy:
        return Policy(tuple(self.allowed_hosts), tuple(self.denied_hosts), version=self.rules_version)


def team_topic(team_id: int) -> str:
    return f"team_{team_id}"


class Role(models.TextChoices):
    ADMIN = "admin"
    OPERATOR = "operator"
    VIEWER = "viewer"


class Membership(models.Model):
    team = models.ForeignKey(Team, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=16, choices=Role, default=Role.OPERATOR)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "user"], name="one_role_a_team")]

    def __str__(self) -> str:
        return f"{self.user} in {self.team}"


class Invitation(Record):
    """Its link is signed, and not stored."""

    prefix = "inv"

    team = models.ForeignKey(Team, models.CASCADE, related_name="invitations")
    email = models.EmailField(blank=True)
    role = models.CharField(max_length=16, choices=Role)
    invited_by = models.ForeignKey(User, models.CASCADE, related_name="invitations_made")
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.email or "Anyone with the link"
