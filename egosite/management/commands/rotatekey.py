from typing import Any

from django.core.management import BaseCommand, CommandError

from handover.actions.upkeep import keys
from handover.models import LockedKeys
from handover.protocol.errors import Problem


class Command(BaseCommand):
    help = (
        "Encrypt saved logins and all other stored secrets with a new key, or with the first of HANDOVER_PROFILE_KEYS."
    )
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            count = keys.rotate_key()
        except Problem as problem:
            raise CommandError(f"No login was changed. {problem.cause}") from None
        self.stdout.write(f"Saved logins encrypted with the new key: {count}.")
        if LockedKeys.objects.exists():
            self.stdout.write("What was restored without its recovery key is still locked, and was left as it is.")
