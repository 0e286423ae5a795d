import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("handover", "0009_push_and_follow_ups"),
    ]

    operations = [
        migrations.AddField(
            model_name="profile",
            name="forgotten",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="profile",
            name="save_failure",
            field=models.CharField(blank=True, max_length=500),
        ),
        migrations.AddField(
            model_name="space",
            name="done_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="space",
            name="done_when",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="space",
            name="given_at",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="space",
            name="given_by",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="space",
            name="login_revision",
            field=models.IntegerField(default=0),
        ),
        migrations.AlterField(
            model_name="question",
            name="kind",
            field=models.CharField(
                choices=[
                    ("browser_handoff", "Hand Off"),
                    ("box_help", "Box Help"),
                    ("takeover", "Takeover"),
                    ("sign_in", "Sign In"),
                ],
                max_length=16,
            ),
        ),
        migrations.CreateModel(
            name="LoginCheck",
            fields=[
                ("id", models.CharField(editable=False, max_length=32, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("origin", models.CharField(max_length=300)),
                ("url", models.CharField(max_length=2000)),
                ("sign", models.JSONField()),
                ("every", models.DurationField(null=True)),
                ("due_at", models.DateTimeField(db_index=True, null=True)),
                ("checked_at", models.DateTimeField(null=True)),
                ("result", models.CharField(blank=True, choices=[("alive", "Alive"), ("dead", "Dead")], max_length=8)),
                ("failure", models.CharField(blank=True, max_length=300)),
                ("ends_at", models.DateTimeField(null=True)),
                ("asked_at", models.DateTimeField(null=True)),
                (
                    "profile",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="checks", to="handover.profile"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="question",
            name="login_check",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="questions",
                to="handover.logincheck",
            ),
        ),
        migrations.CreateModel(
            name="ProfilePart",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64)),
                ("sealed", models.BinaryField()),
                (
                    "profile",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="parts", to="handover.profile"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ProfileVersion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                (
                    "cause",
                    models.CharField(
                        choices=[
                            ("sign_in", "Sign In"),
                            ("import", "Import"),
                            ("restore", "Restore"),
                            ("run", "Run"),
                            ("check", "Check"),
                        ],
                        max_length=16,
                    ),
                ),
                ("space_id", models.CharField(blank=True, max_length=32)),
                ("sealed", models.BinaryField()),
                ("sites", models.JSONField(default=list)),
                ("parts", models.JSONField(default=list)),
                ("saved_at", models.DateTimeField()),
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
                    "profile",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="versions", to="handover.profile"
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="logincheck",
            constraint=models.UniqueConstraint(fields=("profile", "origin"), name="one_check_an_origin"),
        ),
        migrations.AddConstraint(
            model_name="profilepart",
            constraint=models.UniqueConstraint(fields=("profile", "digest"), name="one_part_a_digest"),
        ),
        migrations.AddConstraint(
            model_name="profileversion",
            constraint=models.UniqueConstraint(fields=("profile", "number"), name="one_version_a_number"),
        ),
    ]
