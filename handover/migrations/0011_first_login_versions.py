from typing import Any

from django.db import migrations


def make_first_versions(apps: Any, schema_editor: Any) -> None:
    """What a profile holds becomes its one version, so that a person can go back to it."""
    profiles = apps.get_model("handover", "Profile").objects.exclude(saved_at=None)
    for id in list(profiles.values_list("pk", flat=True)):
        profile = profiles.get(pk=id)
        person = profile.signed_in_by.first()
        content = {"sealed": profile.sealed, "sites": profile.sites, "saved_at": profile.saved_at}
        profile.versions.create(number=profile.version, cause="sign_in" if person else "run", person=person, **content)


class Migration(migrations.Migration):
    dependencies = [("handover", "0010_login_versions_and_checks")]

    operations = [migrations.RunPython(make_first_versions, migrations.RunPython.noop)]
