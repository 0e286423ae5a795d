from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from egosite.management import recovery_keys
from handover.actions.upkeep import recovery
from handover.models import RecoveryKey
from handover.protocol.errors import Problem

CHOICES = {
    "--kept": "Confirm that you have kept the key. The server then forgets it.",
    "--new": "Make a new key, for later backups.",
    "--check": "Read a key from standard input, and say whether it is the one that new backups need.",
    "--unlock": "Read a key from standard input, and open the secrets of a restore that was made without it.",
    "--leave-locked": "Stop asking for the key of such a restore, because it is lost.",
}


class Command(BaseCommand):
    help = "Show the recovery key, which a backup's secrets need, until you have confirmed that you have kept it."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        group = parser.add_mutually_exclusive_group()
        for flag, meaning in CHOICES.items():
            group.add_argument(flag, dest="do", action="store_const", const=flag, help=meaning)

    def handle(self, *args: Any, do: str | None, **options: Any) -> None:
        try:
            self.stdout.write(run(do))
        except Problem as problem:
            raise CommandError(problem.cause) from None


def run(do: str | None) -> str:
    match do:
        case "--kept":
            if (key := RecoveryKey.objects.first()) is None:
                raise CommandError("No key has been shown yet. Run `handover recoverykey` first.")
            recovery.confirm_kept(user=None, name=str(key))
            return f"The server has forgotten the key named {key}. Backups go on as before."
        case "--new":
            return f"{recovery_keys.shown(recovery.replace(user=None))} Earlier backups still need the earlier key."
        case "--check":
            recovery.require_one_of(recovery_keys.read("Recovery key: "), recovery.current(user=None).public_key)
            return "That is the key that new backups need."
        case "--unlock":
            recovery.unlock(typed=recovery_keys.read("Recovery key: "))
            note = " Add the keys in profile.key to HANDOVER_PROFILE_KEYS first." if settings.PROFILE_KEYS else ""
            return (
                f"The backup's keys are in {settings.DATA_DIR}. Restart the server to finish. As its secret key goes"
                f" back to the backup's, that signs people out and closes the open spaces.{note}"
            )
        case "--leave-locked":
            recovery.give_up(user=None)
            return "Nobody is asked for that key any more. `--unlock` still takes it."
    if (key := recovery.current(user=None)).is_kept:
        return f"Backups need the key named {key}, which somebody has kept. If it is lost, run this with --new."
    return recovery_keys.shown(key)
