from django.db import migrations

MOVED = {
    "question": ["approvers", "credential", "has_turn", "request", "unattended_until"],
    "space": ["abandoned_at", "carried_seal", "done_when", "guest_of", "remembers", "sealed_at", "secret_typing"],
}


class Migration(migrations.Migration):
    dependencies = [("handover", "0022_move_holds_attempts_and_requests")]

    operations = [migrations.RemoveField(model, name) for model, names in MOVED.items() for name in names]
