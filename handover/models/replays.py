from django.core.files.storage import default_storage
from django.db import models

from handover.infra import encryption
from handover.models.base import Record
from handover.models.spaces import Space
from handover.models.tasks import Task
from handover.protocol import limits


class Replay(models.Model):
    """What an agent did in one task. Its row is locked while steps are added."""

    task = models.OneToOneField(Task, models.CASCADE, primary_key=True, related_name="replay")
    # Its pictures are encrypted with a key of its own, so that rotating the server's key need not rewrite them.
    encrypted_key = models.BinaryField()
    step_count = models.PositiveIntegerField(default=0)
    picture_bytes = models.PositiveBigIntegerField(default=0)
    lacks_steps = models.BooleanField(default=False)  # It has reached a limit.
    lacks_pictures = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"The replay of {self.task}"

    def get_absolute_url(self) -> str:
        return f"/tasks/{self.task_id}/replay"

    @property
    def key(self) -> bytes:
        return encryption.decrypt(self.encrypted_key, self.task_id, what="The replay of")


class ReplayPicture(models.Model):
    """A WebP file, encrypted. Steps at which the screen was the same share one."""

    replay = models.ForeignKey(Replay, models.CASCADE, related_name="pictures", db_index=False)
    key = models.CharField(max_length=32)
    content = models.CharField(max_length=100)  # its name in the file store

    class Meta:
        constraints = [models.UniqueConstraint(fields=["replay", "key"], name="one_picture_a_key")]

    def __str__(self) -> str:
        return self.key

    def read(self, replay_key: bytes) -> bytes:
        with default_storage.open(self.content) as stored:
            return encryption.decrypt_file(replay_key, stored.read())


class Step(Record):
    prefix = "stp"

    replay = models.ForeignKey(Replay, models.CASCADE, related_name="steps", db_index=False)
    number = models.PositiveIntegerField()  # from 1
    space = models.ForeignKey(Space, models.CASCADE, null=True, related_name="+")  # A `fetch` has none.
    tool = models.CharField(max_length=limits.NAME)
    status = models.CharField(max_length=16)
    element = models.JSONField(null=True)  # its `role` and `name`
    url = models.CharField(max_length=limits.VISITED_URL, blank=True)
    picture = models.ForeignKey(ReplayPicture, models.SET_NULL, null=True, related_name="+")
    mark = models.JSONField(null=True)  # as in `RecordedStep`

    class Meta:
        constraints = [models.UniqueConstraint(fields=["replay", "number"], name="one_step_a_number")]

    def __str__(self) -> str:
        return f"Step {self.number}"
