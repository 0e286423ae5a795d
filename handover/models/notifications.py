import base64
import re
from urllib.parse import urlsplit

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.crypto import salted_hmac

from handover.infra import encryption
from handover.models.base import Record
from handover.models.guests import GuestLink
from handover.models.people import Invitation, Team, User
from handover.models.questions import Question
from handover.protocol.errors import Problem

DELIVERIES = "deliveries"  # the topic on which the sender hears of new ones
PUSH_WITHDRAWN = "push.withdrawn"  # the event of a push that takes an earlier one off the device
TEST = "test"  # the event of Send a test
ENDINGS = ("question.closed", "task.finished")
LONG_WORD = re.compile(r"[^/?&=]{8,}([^/?&=]{4})")


class Webhook(Record):
    """A team's, which hears of every question; or a person's, which hears what they would."""

    prefix = "whk"

    class Format(models.TextChoices):
        STANDARD = "standard", "JSON"
        SLACK = "slack", "Slack"

    team = models.ForeignKey(Team, models.CASCADE, null=True, related_name="webhooks")
    person = models.ForeignKey(User, models.CASCADE, null=True, related_name="webhooks")
    encrypted_url = models.BinaryField(default=b"")  # The path of a Slack address is a credential.
    host = models.CharField(max_length=300, default="")
    format = models.CharField(max_length=16, choices=Format)
    hears_endings = models.BooleanField(default=False)
    added_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    failure = models.CharField(max_length=300, blank=True)  # why its latest attempt failed, if it did
    failure_told = models.BooleanField(default=False)

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(team=None) ^ Q(person=None), name="one_webhook_owner")]

    def __str__(self) -> str:
        return self.host

    def get_absolute_url(self) -> str:
        return f"/notifications?team={self.team_id}" if self.team_id else "/settings"

    @property
    def url(self) -> str:
        return encryption.decrypt(self.encrypted_url, self.host, what="The webhook").decode()

    @url.setter
    def url(self, url: str) -> None:
        self.encrypted_url = encryption.cipher().encrypt(url.encode())
        self.host = urlsplit(url).netloc.rpartition("@")[2][:300]

    @property
    def shown_url(self) -> str:
        """Enough of its address to tell it from another. Any long word may be a credential, so only its end shows."""
        try:
            parts = urlsplit(self.url)
        except Problem:
            return self.host
        query = re.sub(r"=[^&]*([^&]{2})", r"=…\1", f"?{parts.query}") if parts.query else ""
        return self.host + LONG_WORD.sub(r"…\1", parts.path + query)

    @property
    def secret(self) -> str:
        return "whsec_" + base64.b64encode(salted_hmac("webhook", self.id, algorithm="sha256").digest()).decode()


class PushDevice(Record):
    """A browser that a person has asked to be notified in: its subscription at its maker's push service."""

    prefix = "dev"

    person = models.ForeignKey(User, models.CASCADE, related_name="push_devices")
    encrypted = models.BinaryField(default=b"")  # its `endpoint`, and its `public_key` and `auth_secret` in hex
    digest = models.CharField(max_length=64, unique=True)  # of the endpoint, to know a browser that subscribes again
    host = models.CharField(max_length=300, default="")  # The rest of the endpoint is a credential.

    def __str__(self) -> str:
        return self.host

    @property
    def subscription(self) -> dict[str, str]:
        return encryption.decrypt_json(self.encrypted, self.host, what="The push subscription at")

    @property
    def endpoint(self) -> str:
        return self.subscription["endpoint"]


class Delivery(Record):
    """One email, webhook call or push. It is written with the action that causes it, and sent afterwards."""

    prefix = "dlv"

    class Channel(models.TextChoices):
        EMAIL = "email"
        WEBHOOK = "webhook"
        PUSH = "push"

    class Status(models.TextChoices):
        PENDING = "pending"
        SENT = "sent"
        FAILED = "failed"
        DROPPED = "dropped"  # Its question was answered, or its address removed, before it went.

    team = models.ForeignKey(Team, models.CASCADE, related_name="deliveries", db_index=False)
    event = models.CharField(max_length=32)
    channel = models.CharField(max_length=16, choices=Channel)
    to = models.CharField(max_length=300)
    webhook = models.ForeignKey(Webhook, models.SET_NULL, null=True, related_name="+")
    device = models.ForeignKey(PushDevice, models.SET_NULL, null=True, related_name="+")
    question = models.ForeignKey(Question, models.CASCADE, null=True, related_name="deliveries")
    invitation = models.ForeignKey(Invitation, models.SET_NULL, null=True, related_name="+")
    guest_link = models.ForeignKey(GuestLink, models.SET_NULL, null=True, related_name="+")
    data = models.JSONField(default=dict)
    status = models.CharField(max_length=16, choices=Status, default=Status.PENDING)
    attempts = models.PositiveSmallIntegerField(default=0)
    due_at = models.DateTimeField(default=timezone.now, null=True)  # Null once it is no longer pending.
    error = models.CharField(max_length=300, blank=True)

    class Meta:
        verbose_name_plural = "deliveries"
        indexes = [models.Index(fields=["team", "-created_at"]), models.Index(fields=["due_at"])]

    def __str__(self) -> str:
        return f"{self.event} to {self.to}"
