import re
import secrets
from enum import StrEnum
from typing import Any, ClassVar

from django.db import models
from django.utils import timezone

ID_LIKE = re.compile(r"(qst|spc|tsk)_")


def choices(values: type[StrEnum]) -> list[tuple[str, str]]:
    return [(value.value, value.value) for value in values]


class Record(models.Model):
    """A row with an opaque public id, such as tsk_9f86d081884c7d659a2f."""

    prefix: ClassVar[str]

    id = models.CharField(primary_key=True, max_length=32, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.id = self.id or self.new_id()
        super().save(*args, **kwargs)

    @classmethod
    def new_id(cls) -> str:
        return f"{cls.prefix}_{secrets.token_hex(10)}"
