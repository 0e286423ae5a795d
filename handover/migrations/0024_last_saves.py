from typing import Any

from django.db import migrations, models


def settle_ended_spaces(apps: Any, schema_editor: Any) -> None:
    """From now on, an ended space that keeps its login is one whose last save is still to come."""
    apps.get_model("handover", "Space").objects.exclude(state="open").exclude(profile=None).update(keeps_login=False)


class Migration(migrations.Migration):
    dependencies = [("handover", "0023_drop_moved_columns")]

    operations = [
        migrations.AddIndex(
            model_name="space",
            index=models.Index(
                condition=models.Q(("keeps_login", True), ("profile__isnull", False)),
                fields=["profile"],
                name="still_saving",
            ),
        ),
        migrations.RunPython(settle_ended_spaces),
    ]
