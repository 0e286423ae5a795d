"""The `handover` command: Django's management commands, on a data folder that is always ready."""

import atexit
import gc
import os
import sys

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line
from django.db import OperationalError

from egosite.schema import migrate
from handover.lib.tuning import collect_rarely
from handover.version import VERSION

LEAVE_THE_DATABASE_ALONE = {
    "help",
    "--help",
    "-h",
    "check",
    "spectacular",
    "host",
    "doctor",
    "restart",
    "restore",
}


def main() -> None:
    if sys.argv[1:] in (["--version"], ["version"]):
        print(VERSION)
        return
    os.environ["DJANGO_SETTINGS_MODULE"] = "egosite.settings"
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy would start a busy thread for each core, and use none.
    os.umask(0o077)
    collect_rarely()
    atexit.register(gc.freeze)  # A last collection would only delay the exit.
    try:
        django.setup()
    except ImproperlyConfigured as error:
        sys.exit(f"handover: {error}")
    command = sys.argv[1] if len(sys.argv) > 1 else "help"
    if command not in LEAVE_THE_DATABASE_ALONE and "migrat" not in command:
        try:
            migrate()
        except OperationalError as error:
            sys.exit(f"handover: The database cannot be used: {str(error).splitlines()[0]}. Try `handover doctor`.")
    execute_from_command_line(["handover", *sys.argv[1:]])
