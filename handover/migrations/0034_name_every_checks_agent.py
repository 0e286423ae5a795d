from typing import Any

from django.db import migrations


def name_owners(apps: Any, schema_editor: Any) -> None:
    """A check for which no other agent was noted is that of its profile's owner."""
    checks = apps.get_model("handover", "LoginCheck").objects
    for id, owner in list(checks.filter(set_by=None).values_list("pk", "profile__agent")):
        checks.filter(pk=id).update(set_by=owner)


class Migration(migrations.Migration):
    dependencies = [("handover", "0033_spell_out_network_rules")]

    operations = [migrations.RunPython(name_owners)]
