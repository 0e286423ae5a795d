import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from egosite import backups
from egosite.management import recovery_keys
from handover.models import User
from handover.protocol.errors import Problem


class Command(BaseCommand):
    help = "Fill a new data folder or database from a backup, and check every file against its hash."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--recovery-key-stdin",
            action="store_true",
            help="Read the recovery key from standard input. In a terminal, it is asked for.",
        )

    def handle(self, *args: Any, file: Path, recovery_key_stdin: bool, **options: Any) -> None:
        def ask(name: str) -> str | None:
            if recovery_key_stdin:
                return recovery_keys.read(f"The recovery key named {name}: ")
            if sys.stdin.isatty():
                return recovery_keys.read(f"The recovery key named {name} (Enter for none): ").strip() or None
            return None

        try:
            with file.open("rb") as source:
                restored = backups.restore(source, ask)
        except OSError as error:
            raise CommandError(f"{file} cannot be restored: {error.strerror}.") from None
        except Problem as problem:
            raise CommandError(f"Nothing was restored. {problem.cause}") from None
        if restored.locked:
            self.stderr.write(about_locked_secrets(restored.locked))
        if restored.damaged:
            raise CommandError(f"Restored, except for these files: {', '.join(restored.damaged)}")
        self.stdout.write(f"Restored {file}{', without its secrets' if restored.locked else ''}.")


def about_locked_secrets(key_name: str) -> str:
    text = (
        f"Without the recovery key named {key_name}, the secrets stay locked: saved logins, credentials, webhooks, push"
        " subscriptions, replays' pictures and second factors. Links that were sent and apps that were connected do not"
        " work either. Nothing is lost: give the key at any time to `handover recoverykey --unlock`."
    )
    shut_out = User.objects.filter(authenticator__isnull=False).distinct().order_by("username")
    if names := ", ".join(person.username for person in shut_out):
        text += f"\nUntil then, these people can sign in only after `handover reset2fa NAME`: {names}."
    return text
