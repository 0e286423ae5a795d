import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.models import OuterRef, Subquery
from django.db.models.functions import Coalesce, Now


def note_holds_under_way(apps: Apps, schema_editor: object) -> None:
    """A question that somebody holds now has been held since they last took control."""
    claims = apps.get_model("handover", "AuditEntry").objects.filter(
        question=OuterRef("pk"), action="space.take_control"
    )
    held = apps.get_model("handover", "Question").objects.filter(status="pending", space__holder__isnull=False)
    held.update(held_since=Coalesce(Subquery(claims.order_by("-created_at").values("created_at")[:1]), Now()))


class Migration(migrations.Migration):
    dependencies = [("handover", "0006_audit_pairs")]

    operations = [
        migrations.AlterField(
            model_name="question",
            name="space",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="questions", to="handover.space"
            ),
        ),
        migrations.AddField(model_name="question", name="held_since", field=models.DateTimeField(null=True)),
        migrations.AddIndex(
            model_name="question",
            index=models.Index(condition=models.Q(("ended_at", None)), fields=["created_at"], name="pending_questions"),
        ),
        migrations.RunPython(note_holds_under_way, migrations.RunPython.noop),
    ]
