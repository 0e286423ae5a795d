"""Forgetting what is older than HANDOVER_RETENTION_DAYS. Nothing else deletes from the audit trail."""

from datetime import datetime

from django.db import transaction

from handover.actions.spaces import files
from handover.models import AuditEntry, Conversation, Delivery, File, ReplayPicture
from handover.protocol.control import State

AT_A_TIME = 200


def forget_before(*, cutoff: datetime) -> None:
    """Delete whole conversations in which nothing has happened since the cutoff."""
    finished = Conversation.objects.filter(updated_at__lt=cutoff).exclude(spaces__state=State.OPEN)
    finished = finished.exclude(tasks__status__in=["queued", "running", "waiting"])
    while ids := list(finished.values_list("pk", flat=True)[:AT_A_TIME]):
        with transaction.atomic():
            ids = list(finished.filter(pk__in=ids).select_for_update().values_list("pk", flat=True))
            files.discard(File.objects.filter(space__conversation__in=ids))
            files.discard(ReplayPicture.objects.filter(replay__task__conversation__in=ids))
            AuditEntry.objects.filter(conversation__in=ids).delete()
            Conversation.objects.filter(pk__in=ids).delete()
    AuditEntry.objects.filter(conversation=None, created_at__lt=cutoff).delete()
    Delivery.objects.filter(question=None, created_at__lt=cutoff).delete()
