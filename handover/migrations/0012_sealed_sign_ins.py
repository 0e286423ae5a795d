import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("handover", "0011_first_login_versions"),
    ]

    operations = [
        migrations.AddField(
            model_name="agent",
            name="sealed",
            field=models.CharField(
                choices=[
                    ("never", "Never"),
                    ("asked", "When the agent or the person asks for it"),
                    ("always", "For every hand-off with the reason auth"),
                ],
                default="asked",
                max_length=8,
            ),
        ),
        migrations.AddField(
            model_name="file",
            name="sealed",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="logincheck",
            name="alive_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="question",
            name="by_check",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="question",
            name="carry_failed",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="question",
            name="has_turn",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="question",
            name="obstacle",
            field=models.CharField(blank=True, max_length=400),
        ),
        migrations.AddField(
            model_name="question",
            name="sealed",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="question",
            name="unattended_until",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="space",
            name="carried_seal",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="space",
            name="remembers",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="space",
            name="sealed_at",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="webhook",
            name="host",
            field=models.CharField(default="", max_length=300),
        ),
        migrations.AddField(
            model_name="webhook",
            name="sealed_url",
            field=models.BinaryField(default=b""),
        ),
        migrations.CreateModel(
            name="Credential",
            fields=[
                ("id", models.CharField(editable=False, max_length=32, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("name", models.CharField(max_length=100)),
                ("origins", models.JSONField()),
                ("username", models.CharField(blank=True, max_length=300)),
                ("sealed", models.BinaryField()),
                ("has_authenticator", models.BooleanField(default=False)),
                ("expires_at", models.DateTimeField(null=True)),
                ("changed_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("refused_at", models.DateTimeField(null=True)),
                ("used_at", models.DateTimeField(null=True)),
                ("codes_used_until", models.BigIntegerField(default=0)),
                ("shared_login", models.BinaryField(default=b"")),
                ("shared_at", models.DateTimeField(null=True)),
                (
                    "added_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("agents", models.ManyToManyField(related_name="credentials", to="handover.agent")),
                (
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="credentials", to="handover.team"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="question",
            name="credential",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="questions",
                to="handover.credential",
            ),
        ),
        migrations.CreateModel(
            name="TrustedOrigin",
            fields=[
                ("id", models.CharField(editable=False, max_length=32, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("origin", models.CharField(max_length=300)),
                (
                    "person",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="trusted_origins", to="handover.team"
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="credential",
            constraint=models.UniqueConstraint(
                models.F("team"), django.db.models.functions.text.Lower("name"), name="one_credential_a_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="trustedorigin",
            constraint=models.UniqueConstraint(fields=("team", "origin"), name="one_trust_an_origin"),
        ),
    ]
