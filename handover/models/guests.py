from django.core import signing
from django.db import models

from handover.models.base import Record
from handover.models.people import User
from handover.models.questions import Question

SIGNER = signing.Signer(salt="guest link", sep=".")


class GuestLink(Record):
    """Lets one browser in to one question. Its address is signed, and not stored."""

    prefix = "gst"

    question = models.ForeignKey(Question, models.CASCADE, related_name="guest_links")
    email = models.EmailField(blank=True)
    made_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")  # With none, the agent made it.
    # These two are set when somebody presses Start. The second is a hash of their browser's cookie.
    guest = models.OneToOneField(User, models.PROTECT, null=True, related_name="guest_link")
    browser = models.CharField(max_length=64, blank=True)
    revoked_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["created_at"])]

    def __str__(self) -> str:
        return self.email or "a guest"

    @property
    def path(self) -> str:
        return f"/guest/{SIGNER.sign(self.id)}"

    @property
    def inviter(self) -> str:
        return str(self.made_by or self.question.task.agent)
