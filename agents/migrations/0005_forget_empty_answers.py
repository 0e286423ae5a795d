from typing import Any

from django.db import migrations


def forget_empty_answers(apps: Any, schema_editor: Any) -> None:
    """Format 1 kept the key of a wait that found no task. Such a wait leaves its key free."""
    apps.get_model("agents", "KeyedRequest").objects.filter(status=204).delete()


class Migration(migrations.Migration):
    dependencies = [("agents", "0004_grants_and_assistant")]

    operations = [migrations.RunPython(forget_empty_answers)]
