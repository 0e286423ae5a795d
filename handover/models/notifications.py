import base64
from urllib.parse import urlsplit

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.crypto import salted_hmac

from handover.infra import encryption
from handover.models.base import Record
from handover.models.people import Invitation, Team, User
from handover.models.questions import Question

DELIVERIES = "deliveries"  # the topic on which the sender hears of new ones
PUSH_WITHDRAWN = "push.withdrawn"  # the event of a push that takes an earlier one off the device


class Webhook(Record):
    """A team's, which hears of every question; or a person's, which hears what they would."""

    prefix = "whk"

    class Format(models.TextChoices):
        STANDARD = "standard", "JSON"
        SLACK = "slack", "Slack"

    team = models.ForeignKey(Team, models.CASCADE, null=True, related_name="webhooks")
    person = models.ForeignKey(User, models.CASCADE, null=True, related_name="webhooks")
    sealed_url = models.BinaryField(default=b"")  # The path of a Slack address is a credential.
    host = models.CharField(max_length=300, default="")
    format = models.CharField(max_length=16, choices=Format)

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(team=None) ^ Q(person=None), name="one_webhook_owner")]

    def __str__(self) -> str:
        return self.host

    @property
    def url(self) -> str:
        return encryption.decrypt(self.sealed_url, self.host, what="The webhook").decode()

    @url.setter
    def url(self, url: str) -> None:
        self.sealed_url = encryption.cipher().encrypt(url.encode())
        self.host = urlsplit(url).netloc.rpartition("@")[2][:300]

    @property
    def secret(self) -> str:
        return "whsec_" + base64.b64encode(salted_hmac("webhook", self.id, algorithm="sha256").digest()).decode()


class PushDevice(Record):
    """A browser that a person has asked to be notified in: its subscription at its maker's push service."""

    prefix = "dev"

    person = models.ForeignKey(User, models.CASCADE, related_name="push_devices")
    endpoint = models.URLField(max_length=2000, unique=True)
    public_key = models.BinaryField()
    auth_secret = models.BinaryField()

    def __str__(self) -> str:
        """Only the host: the rest of the address is a credential."""
        return urlsplit(self.endpoint).hostname or ""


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
