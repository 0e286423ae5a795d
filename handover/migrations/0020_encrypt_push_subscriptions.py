import hashlib
from typing import Any
from urllib.parse import urlsplit

from django.db import migrations, models

from handover.infra import encryption


def encrypt(apps: Any, schema_editor: Any) -> None:
    devices = apps.get_model("handover", "PushDevice").objects
    for device in devices.all():
        keys = {"public_key": bytes(device.public_key).hex(), "auth_secret": bytes(device.auth_secret).hex()}
        devices.filter(pk=device.pk).update(
            sealed=encryption.encrypt_json({"endpoint": device.endpoint} | keys),
            digest=hashlib.sha256(device.endpoint.encode()).hexdigest(),
            host=(urlsplit(device.endpoint).hostname or "")[:300],
            # PostgreSQL leaves what a dropped column held in its rows.
            endpoint=device.pk,
            public_key=b"",
            auth_secret=b"",
        )


class Migration(migrations.Migration):
    dependencies = [("handover", "0019_grants_and_assistant")]

    operations = [
        migrations.AddField("pushdevice", "sealed", models.BinaryField(default=b"")),
        migrations.AddField("pushdevice", "host", models.CharField(default="", max_length=300)),
        migrations.AddField(
            "pushdevice", "digest", models.CharField(default="", max_length=64), preserve_default=False
        ),
        # Going back works only with no devices: for any row, the database refuses the empty columns.
        migrations.RunPython(encrypt, migrations.RunPython.noop),
        migrations.AlterField("pushdevice", "digest", models.CharField(max_length=64, unique=True)),
        migrations.RemoveField("pushdevice", "endpoint"),
        migrations.RemoveField("pushdevice", "public_key"),
        migrations.RemoveField("pushdevice", "auth_secret"),
    ]
