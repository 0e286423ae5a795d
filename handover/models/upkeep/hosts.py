from django.db import models


class Machine(models.Model):
    """A `handover host` process, as the web processes last saw it."""

    url = models.CharField(primary_key=True, max_length=200)
    draining = models.BooleanField(default=False)
    capacity = models.PositiveIntegerField(default=0)
    version = models.CharField(max_length=40, blank=True)
    seen_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["url"]
        verbose_name = "host"

    def __str__(self) -> str:
        return self.url
