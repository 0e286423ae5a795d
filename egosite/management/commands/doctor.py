from typing import Any

from django.core.management import BaseCommand, CommandError

from egosite.doctor import checks


class Command(BaseCommand):
    help = "Check the settings, the database, Chromium, the box and the fonts, and say how to mend each."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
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
