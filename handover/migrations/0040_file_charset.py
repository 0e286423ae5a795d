from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("handover", "0039_code_sources"),
    ]

    operations = [
        migrations.AddField(
            model_name="file",
            name="charset",
            field=models.CharField(blank=True, default="", max_length=40),
        ),
    ]
