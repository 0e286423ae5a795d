from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def find_setters(apps: Any, schema_editor: Any) -> None:
    """The audit trail says which agent last set a shared profile's check."""
    checks, trail = (apps.get_model("handover", name).objects for name in ("LoginCheck", "AuditEntry"))
    for check in checks.filter(profile__shared=True).select_related("profile").defer("profile__sealed"):
        named = {"team": check.profile.team_id, "detail__profile": check.profile.name}
        settings = trail.filter(action="profile.check_set", detail__site=check.origin.partition("://")[2], **named)
        # An agent that has such a check on a profile of its own, of the same name, meant that one.
        twins = checks.filter(origin=check.origin, profile__name=check.profile.name, profile__shared=False)
        if latest := settings.exclude(agent__in=twins.values("profile__agent")).order_by("pk").last():
            checks.filter(pk=check.pk).update(set_by=latest.agent_id)


class Migration(migrations.Migration):
    dependencies = [("handover", "0024_last_saves")]

    operations = [
        migrations.AddField(
            model_name="logincheck",
            name="set_by",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="handover.agent"
            ),
        ),
        migrations.RunPython(find_setters),
    ]
