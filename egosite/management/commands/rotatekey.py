from typing import Any

from django.core.management import BaseCommand, CommandError

from handover.actions import profiles
from handover.protocol.errors import Problem


class Command(BaseCommand):
    help = "Encrypt every saved login with a new key, or with the first of HANDOVER_PROFILE_KEYS."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            count = profiles.rotate_key()
        except Problem as problem:
            raise CommandError(f"No login was changed. {problem.cause}") from None
        self.stdout.write(f"Saved logins encrypted with the new key: {count}.")
