from django.db import migrations

ENCRYPTED = ("credential", "profile", "profilepart", "profileversion", "pushdevice", "recoverykey")


class Migration(migrations.Migration):
    dependencies = [("handover", "0028_plain_names")]

    operations = [
        *(migrations.RenameField(model, "sealed", "encrypted") for model in ENCRYPTED),
        migrations.RenameField("webhook", "sealed_url", "encrypted_url"),
        migrations.RenameField("replay", "sealed_key", "encrypted_key"),
        migrations.RenameField("agent", "sealed", "sealing_policy"),
    ]
