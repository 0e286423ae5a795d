from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("handover", "0026_recovery_key")]

    operations = [
        migrations.AddField("machine", "version", models.CharField(blank=True, max_length=40)),
    ]
