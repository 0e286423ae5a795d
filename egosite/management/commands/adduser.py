import getpass
import sys
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from handover.actions.teams import people
from handover.models import Role
from handover.protocol.errors import Problem


class Command(BaseCommand):
    help = "Create a person, and their team if it is new."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--team", required=True)
        parser.add_argument("--role", choices=Role.values, default=Role.OPERATOR.value, type=str.lower)
        parser.add_argument("--superuser", action="store_true", help="Sees and manages every team.")
        parser.add_argument("--email", default="")
        parser.add_argument("--password-stdin", action="store_true", help="Read the password from standard input.")

    def handle(self, *args: Any, **options: Any) -> None:
        password = read_password(from_stdin=options["password_stdin"])
        details = {name: options[name] for name in ("team", "role", "email", "superuser")}
        try:
            user = people.add_person(username=options["name"], password=password, **details)
        except Problem as problem:
            raise CommandError(problem.cause) from None
        self.stdout.write(f"Added {user} to {options['team'].strip()} as {options['role']}.")
        if password is None:
            self.stderr.write(f"They cannot sign in until you run: handover changepassword {user}")


def read_password(*, from_stdin: bool) -> str | None:
    if from_stdin:
        return sys.stdin.readline().rstrip("\r\n")
    if not sys.stdin.isatty():
        return None
    password = getpass.getpass()
    if password != getpass.getpass("Password again: "):
        raise CommandError("The two passwords differ.")
    return password
