import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("handover", "0020_encrypt_push_subscriptions"),
    ]

    operations = [
        migrations.CreateModel(
            name="RuledRequest",
            fields=[
                (
                    "question",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="ruled_request",
                        serialize=False,
                        to="handover.question",
                    ),
                ),
                ("shown", models.JSONField()),
                ("approvers", models.JSONField(default=list)),
            ],
        ),
        migrations.AddField(
            model_name="credential",
            name="lent_sites",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="space",
            name="has_run_code",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="space",
            name="hold",
            field=models.JSONField(default=dict),
        ),
        migrations.AlterField(
            model_name="agent",
            name="sealed",
            field=models.CharField(
                choices=[
                    ("auto", "Wherever the agent has run code, or when somebody asks"),
                    ("always", "For every hand-off with the reason auth"),
                    ("asked", "Only when the agent or the person asks for it"),
                    ("never", "Never"),
                ],
                default="auto",
                max_length=8,
            ),
        ),
        migrations.CreateModel(
            name="CredentialAttempt",
            fields=[
                (
                    "question",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="credential_attempt",
                        serialize=False,
                        to="handover.question",
                    ),
                ),
                ("holds_credential", models.BooleanField(default=False)),
                ("unattended_until", models.DateTimeField(db_index=True, null=True)),
                (
                    "credential",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="attempts",
                        to="handover.credential",
                    ),
                ),
            ],
        ),
    ]
