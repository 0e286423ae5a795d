from typing import Any

from django.db import migrations
from django.db.models import Q

HOLD = {
    "secret_typing": "secret_typing",
    "done_when": "done_when",
    "guest_of": "guest_of",
    "seal_epoch": "sealed_at",
    "remembers": "remembers",
    "carried_seal_epoch": "carried_seal",
    "abandoned_epoch": "abandoned_at",
}


def gather_holds(apps: Any, schema_editor: Any) -> None:
    spaces = apps.get_model("handover", "Space").objects
    for id, *values in spaces.filter(epoch__gt=0).values_list("pk", *HOLD.values()).iterator():
        spaces.filter(pk=id).update(hold=dict(zip(HOLD, values, strict=True)))


def move_attempts_and_requests(apps: Any, schema_editor: Any) -> None:
    questions = apps.get_model("handover", "Question").objects
    for each in questions.filter(Q(credential__isnull=False) | Q(unattended_until__isnull=False)).iterator():
        apps.get_model("handover", "CredentialAttempt").objects.create(
            question=each,
            credential_id=each.credential_id,
            holds_credential=each.has_turn,
            unattended_until=each.unattended_until,
        )
    for id, shown, approvers in (
        questions.filter(request__isnull=False).values_list("pk", "request", "approvers").iterator()
    ):
        apps.get_model("handover", "RuledRequest").objects.create(question_id=id, shown=shown, approvers=approvers)


def seal_by_default(apps: Any, schema_editor: Any) -> None:
    apps.get_model("handover", "Agent").objects.filter(sealed="asked").update(sealed="auto")


class Migration(migrations.Migration):
    dependencies = [("handover", "0021_holds_attempts_and_requests")]

    operations = [migrations.RunPython(step) for step in (gather_holds, move_attempts_and_requests, seal_by_default)]
