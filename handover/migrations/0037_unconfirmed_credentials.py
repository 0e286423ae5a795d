import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("handover", "0036_credential_fields_and_vaults"),
    ]

    operations = [
        migrations.AddField(
            model_name="credential",
            name="confirmed_looks",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="credential",
            name="last_look",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="credential",
            name="unconfirmed_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="credential",
            name="unconfirmed_by",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="handover.credentialattempt",
            ),
        ),
        migrations.AddField(
            model_name="credential",
            name="why_stopped",
            field=models.CharField(blank=True, max_length=200),
        ),
    ]
