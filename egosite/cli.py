"""The `handover` command: Django's management commands, on a data folder that is always ready."""

import fcntl
import os
import sys

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command, execute_from_command_line

LEAVE_THE_DATABASE_ALONE = {"help", "--help", "-h", "--version", "version", "check", "spectacular"}


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "egosite.settings"
    os.umask(0o077)
    try:
        django.setup()
    except ImproperlyConfigured as error:
        sys.exit(f"handover: {error}")
    command = sys.argv[1] if len(sys.argv) > 1 else "help"
    if command not in LEAVE_THE_DATABASE_ALONE and "migrat" not in command:
        migrate()
    execute_from_command_line(["handover", *sys.argv[1:]])


def migrate() -> None:
    with (settings.DATA_DIR / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
