from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("handover", "0035_require_a_checks_agent"),
    ]

    operations = [
        migrations.AddField(
            model_name="credential",
            name="field_labels",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="credential",
            name="vault",
            field=models.CharField(blank=True, max_length=100),
        ),
        migrations.AddField(
            model_name="credential",
            name="vault_fingerprint",
            field=models.CharField(blank=True, max_length=4),
        ),
        migrations.AddField(
            model_name="credential",
            name="vault_reference",
            field=models.CharField(blank=True, max_length=500),
        ),
        migrations.AddField(
            model_name="team",
            name="plain_http_origins",
            field=models.JSONField(default=list, editable=False),
        ),
    ]
