from django.db import models
from django.utils import timezone


class Submission(models.Model):
    """A form that was posted a moment ago. `web/once.py` uses it to answer a second copy without acting again."""

    key = models.CharField(primary_key=True, max_length=64)
    response = models.BinaryField(null=True)  # Encrypted. It is null while the first copy is being handled.
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.key
