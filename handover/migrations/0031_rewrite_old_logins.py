from typing import Any

from django.db import migrations

from handover.migrations._logins import migrate_profile


def rewrite_logins(apps: Any, schema_editor: Any) -> None:
    profiles, versions = (apps.get_model("handover", name).objects for name in ("Profile", "ProfileVersion"))
    for table in (profiles, versions):
        table.exclude(encrypted=b"").update(awaits_migration=True)
    for id in list(profiles.values_list("pk", flat=True)):
        migrate_profile(apps, id)


class Migration(migrations.Migration):
    dependencies = [("handover", "0030_logins_await_migration")]

    operations = [migrations.RunPython(rewrite_logins)]
