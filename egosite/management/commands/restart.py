import os
import time
from typing import Any

import psutil
from django.conf import settings
from django.core.management import BaseCommand, CommandError

from egosite.serving.processes import RESTART_SIGNAL, SERVE_LOCK
from handover.lib import lock_files

PATIENCE = 300  # It may have migrations to apply.


class Command(BaseCommand):
    help = "Replace the running web process with the installed version. Spaces stay."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        path, deadline = settings.DATA_DIR / SERVE_LOCK, time.monotonic() + PATIENCE
        if not (before := lock_files.holder(path)):
            raise CommandError(
                f"No server that can restart is running in {settings.DATA_DIR}. It may still be starting."
                " Restart one of several web processes with whatever started it."
            )
        os.kill(before["pid"], RESTART_SIGNAL)
        while (lock_files.holder(path) or before) == before:
            if time.monotonic() > deadline or not is_alive(before["pid"]):
                raise CommandError(
                    "The server has not come back, and its log says why. Once it has ended, its spaces wait"
                    " HANDOVER_HOST_GRACE for `handover serve`."
                )
            time.sleep(0.1)
        self.stdout.write("The server has restarted.")


def is_alive(pid: int) -> bool:
    try:
        return bool(psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False
