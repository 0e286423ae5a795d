from django.db import models
from django.utils import timezone

from handover.infra import encryption


def name_of(public_key: str) -> str:
    """What people know a recovery key by. It tells nothing about the key."""
    return public_key[:8]


class RecoveryKey(models.Model):
    """The key that opens the keys in a backup. The table has at most one row, which no backup holds."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    public_key = models.CharField(max_length=64)
    encrypted = models.BinaryField(default=b"")  # The key itself, until somebody has confirmed that they have kept it.
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return name_of(self.public_key)

    @property
    def is_kept(self) -> bool:
        return not self.encrypted

    @property
    def text(self) -> str:
        return encryption.decrypt(self.encrypted, str(self), what="The recovery key").decode()


class LockedKeys(models.Model):
    """The keys of a backup that was restored without its recovery key. They stay until that is given."""

    public_key = models.CharField(max_length=64)
    wrapped = models.BinaryField()
    with_secret_key = models.BooleanField()  # False if the data folder was in use, and so keeps its own.
    given_up = models.BooleanField(default=False)  # Somebody has said that the recovery key is lost.
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "locked keys"

    def __str__(self) -> str:
        return name_of(self.public_key)
