from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("handover", "0027_host_versions")]

    operations = [
        migrations.RenameField("question", "by_check", "asked_by_check"),
        migrations.RenameField("space", "given_at", "given_epoch"),
    ]
