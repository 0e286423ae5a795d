from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("handover", "0013_encrypt_stored_secrets")]

    operations = [migrations.RemoveField(model_name="webhook", name="url")]
