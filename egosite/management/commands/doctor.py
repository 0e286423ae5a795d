from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from egosite.doctor import checks
from egosite.serving.processes import SERVE_LOCK
from handover.lib import lock_files
from handover.version import VERSION


class Command(BaseCommand):
    help = "Check the settings, the database, Chromium, the box and the fonts, and say how to mend each."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(f"Handover {VERSION}, with the settings of this shell.")
        if lock_files.holder(settings.DATA_DIR / SERVE_LOCK):
            self.stdout.write("A server is running on this data folder. It has the settings that it was started with.")
        failed = []
        for check in checks():
            try:
                self.stdout.write(f"ok    {check.name}: {check.run()}")
            except Exception as error:
                cause = str(error).partition("\n")[0].rstrip(".")
                self.stdout.write(f"{'FAIL' if check.essential else 'note'}  {check.name}: {cause}.\n      {check.fix}")
                failed += [check.name] if check.essential else []
        if failed:
            raise CommandError(f"Mend these first: {', '.join(failed)}.")
