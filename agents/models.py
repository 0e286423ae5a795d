from django.db import models
from django.utils import timezone

from handover.models import Agent
from handover.models.base import Record


class Token(Record):
    """Only a hash is kept. A token is 256 random bits, so a plain SHA-256 cannot be searched."""

    prefix = "tok"

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="tokens")
    digest = models.CharField(max_length=64, unique=True)
    ends_in = models.CharField(max_length=4)
    last_used_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"…{self.ends_in}"


class KeyedRequest(models.Model):
    """A POST that carried an Idempotency-Key."""

    # Keyed hashes: of the caller and their key, and of the request.
    key = models.CharField(max_length=64, primary_key=True)
    fingerprint = models.CharField(max_length=64)
    # Null until the request has ended. The answer stays null if it may not be stored.
    status = models.PositiveSmallIntegerField(null=True)
    answer = models.BinaryField(null=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    # The process that runs the request updates this every second, so that a retry can tell if it has died.
    alive_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.key[:12]
