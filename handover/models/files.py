from django.db import models

from handover.models.base import Record
from handover.models.people import User
from handover.models.spaces import Space

# No SVG and no HTML, because they can hold scripts.
VIEWABLE = {"pdf": "application/pdf", "jpg": "image/jpeg"} | {
    ending: f"image/{ending}" for ending in ("png", "jpeg", "gif", "webp", "avif")
}
THUMBNAIL_BYTES = 10 * 1024 * 1024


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
    charset = models.CharField(max_length=40, blank=True, default="")  # as its site or its uploader declared it
    source = models.CharField(max_length=16, choices=Source)
    added_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    content = models.FileField()
    sealed = models.BooleanField(default=False)  # It belongs to a sealed sign-in, so no agent may have it.

    def __str__(self) -> str:
        return self.name

    @property
    def is_pdf(self) -> bool:
        return self.viewable_as == "application/pdf"

    @property
    def viewable_as(self) -> str:
        """The content type under which a browser may show it, or "" if it is only to be downloaded."""
        return VIEWABLE.get(self.name.rpartition(".")[2].lower(), "") if "." in self.name else ""

    @property
    def has_thumbnail(self) -> bool:
        return self.viewable_as.startswith("image/") and 0 < self.size <= THUMBNAIL_BYTES

    def get_absolute_url(self) -> str:
        return f"/files/{self.id}"
