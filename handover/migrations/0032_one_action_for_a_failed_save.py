from typing import Any

from django.db import migrations

WHY = {
    "profile.too_large": "Could not save the cookies and storage, which are too large.",
    "profile.workspace_too_large": "Could not save the workspace, which is too large.",
}


def rename_actions(apps: Any, schema_editor: Any) -> None:
    """Format 1 had an action for each reason. An entry keeps the name that it was `recorded_as`."""
    trail = apps.get_model("handover", "AuditEntry").objects
    for id, action, detail in list(trail.filter(action__in=WHY).values_list("pk", "action", "detail")):
        trail.filter(pk=id).update(
            action="profile.save_failed", detail=detail | {"why": WHY[action], "recorded_as": action}
        )


class Migration(migrations.Migration):
    dependencies = [("handover", "0031_rewrite_old_logins")]

    operations = [migrations.RunPython(rename_actions)]
