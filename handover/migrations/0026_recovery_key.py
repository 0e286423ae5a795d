import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("handover", "0025_checks_setters"),
    ]

    operations = [
        migrations.CreateModel(
            name="LockedKeys",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("public_key", models.CharField(max_length=64)),
                ("wrapped", models.BinaryField()),
                ("with_secret_key", models.BooleanField()),
                ("given_up", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "verbose_name_plural": "locked keys",
            },
        ),
        migrations.CreateModel(
            name="RecoveryKey",
            fields=[
                ("id", models.PositiveSmallIntegerField(default=1, primary_key=True, serialize=False)),
                ("public_key", models.CharField(max_length=64)),
                ("sealed", models.BinaryField(default=b"")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
    ]
