from django.db import models

from handover.models.base import Record
from handover.models.people import User
from handover.models.spaces import Space


class File(Record):
    prefix = "fil"

    class Source(models.TextChoices):
        DOWNLOAD = "download"
        AGENT = "agent"
        PERSON = "person"
        WORKSPACE = "workspace"

    space = models.ForeignKey(Space, models.CASCADE, related_name="files")
    name = models.CharField(max_length=255)
    path = models.CharField(max_length=800, blank=True)  # in a desktop's workspace
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField(max_length=64)
    source = models.CharField(max_length=16, choices=Source)
    added_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    content = models.FileField()

    def __str__(self) -> str:
        return self.name

    @property
    def is_pdf(self) -> bool:
        return self.name.lower().endswith(".pdf")

    def get_absolute_url(self) -> str:
        return f"/files/{self.id}"
