from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("handover", "0034_name_every_checks_agent")]

    operations = [
        migrations.RenameField("logincheck", "set_by", "agent"),
        migrations.AlterField(
            "logincheck", "agent", models.ForeignKey("handover.agent", models.PROTECT, related_name="+")
        ),
    ]
