from argparse import ArgumentParser
from typing import Any

from allauth.mfa.models import Authenticator
from django.core.management import BaseCommand, CommandError

from handover import selectors


class Command(BaseCommand):
    help = "Turn off the second factor of a person who has lost their authenticator and their recovery codes."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")

    def handle(self, *args: Any, name: str, **options: Any) -> None:
        if (person := selectors.person_named(name)) is None:
            raise CommandError(f"Nobody is called {name!r}.")
        Authenticator.objects.filter(user=person).delete()
        self.stdout.write(f"{person} now signs in without a second factor.")
