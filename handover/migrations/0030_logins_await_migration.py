from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("handover", "0029_encrypted_and_sealing_policy")]

    operations = [
        migrations.AddField(model, "awaits_migration", models.BooleanField(default=False, editable=False))
        for model in ("profile", "profileversion")
    ]
