from typing import Any
from urllib.parse import urlsplit

from django.db import migrations

from handover.infra import encryption


def encrypt(apps: Any, schema_editor: Any) -> None:
    if schema_editor.connection.vendor == "sqlite":
        schema_editor.execute("PRAGMA secure_delete = ON")  # Otherwise the old text may stay in the file's free pages.
    for webhook in apps.get_model("handover", "Webhook").objects.all():
        webhook.sealed_url = encryption.cipher().encrypt(webhook.url.encode())
        webhook.host, webhook.url = urlsplit(webhook.url).netloc.rpartition("@")[2][:300], ""
        webhook.save()
    for authenticator in apps.get_model("mfa", "Authenticator").objects.all():
        for item in authenticator.data.keys() & {"secret", "seed"}:
            authenticator.data[item] = encryption.cipher().encrypt(authenticator.data[item].encode()).decode()
        authenticator.save()
    apps.get_model("handover", "Question").objects.filter(kind="sign_in").update(by_check=True)


class Migration(migrations.Migration):
    dependencies = [("handover", "0012_sealed_sign_ins"), ("mfa", "0001_initial")]

    operations = [migrations.RunPython(encrypt)]
