import os
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from egosite import backups
from egosite.management import recovery_keys
from handover.infra import encryption


class Command(BaseCommand):
    help = "Write the database, the files and the wrapped keys to one file. The server may be running."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        draft = file.with_name(f"{file.name}.partial")
        try:
            with draft.open("wb") as output:
                written = backups.write(output)
                output.flush()
                os.fsync(output.fileno())
            draft.replace(file)
        except OSError as error:
            raise CommandError(f"{file} cannot be written: {error.strerror}.") from None
        finally:
            draft.unlink(missing_ok=True)
        if written.key and encryption.can_decrypt(written.key.encrypted):
            self.stderr.write(recovery_keys.shown(written.key))
        if lacking := written.lacking:
            raise CommandError(
                f"Wrote {file}, without {' and '.join(lacking)}. Is {settings.DATA_DIR} the server's data folder?"
            )
        needs = f"the recovery key named {written.key}" if written.key else "the keys in the server's settings"
        self.stdout.write(f"Wrote {file}. Its secrets need {needs}. Its conversations and files are not encrypted.")
