import time
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.utils import timezone

from handover.models import Machine, Space
from handover.protocol.control import State


class Command(BaseCommand):
    help = "List the hosts; or stop giving one new spaces, give it spaces again, or forget it."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", nargs="?", choices=["list", "drain", "resume", "remove"], default="list")
        parser.add_argument("url", nargs="?", default="")
        parser.add_argument("--wait", action="store_true", help="With drain: return once its last space has ended.")

    def handle(self, *args: Any, action: str, url: str, wait: bool, **options: Any) -> None:
        spaces = Space.objects.filter(state=State.OPEN)
        if action != "list":
            machine = Machine.objects.filter(pk=(url := url.strip().rstrip("/")))
            if not machine.exists():
                raise CommandError(f"No host has the address {url!r}. `handover hosts` lists them.")
            if action == "remove" and spaces.filter(host=url).exists():
                raise CommandError("It still has open spaces. Drain it first.")
            if action == "remove":
                machine.delete()
            machine.update(draining=action == "drain")
            while wait and spaces.filter(host=url).exists():
                time.sleep(1)
        for each in Machine.objects.all():
            seen = f"seen {(timezone.now() - each.seen_at).total_seconds():.0f} s ago" if each.seen_at else "never seen"
            load = f"{spaces.filter(host=each.url).count()} of {each.capacity} spaces"
            self.stdout.write(f"{each}  {each.version or '-'}  {load}  {seen}{'  draining' if each.draining else ''}")
