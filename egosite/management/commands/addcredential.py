import getpass
import sys
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from egosite.management.lookups import find_agent
from handover.actions.signing_in import credentials
from handover.protocol import limits
from handover.protocol.errors import Problem


class Command(BaseCommand):
    help = (
        "Store a credential. Standard input has the password and, on a second line if there is one, "
        "the authenticator's key or otpauth:// address."
    )
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--team", required=True)
        parser.add_argument("--origin", required=True, action="extend", nargs="+", help="a site that it is typed in")
        parser.add_argument("--agent", required=True, action="extend", nargs="+", help="an agent that may use it")
        parser.add_argument("--lend", default=[], action="extend", nargs="+", help="a site whose login agents get")
        parser.add_argument("--username", required=True)

    def handle(self, *args: Any, name: str, team: str, origin: list[str], agent: list[str], **options: Any) -> None:
        agents = [find_agent(team, each) for each in agent]
        details = credentials.Details(name, origin, options["username"], agents, *read_secrets())
        details.lent_sites = options["lend"]
        try:
            credential = credentials.add_credential(user=None, team=agents[0].team, details=details)
        except Problem as problem:
            raise CommandError(problem.cause) from None
        self.stdout.write(f"Stored {credential}, for {', '.join(credential.origins)}.")


def read_secrets() -> tuple[str, str]:
    if sys.stdin.isatty():
        return getpass.getpass(), getpass.getpass("Authenticator's key (Enter for none): ")
    try:
        text = sys.stdin.buffer.read(limits.BODY_BYTES).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise CommandError("Standard input is not UTF-8 text.") from None
    # A password may begin or end with a space, so only the line's end is dropped.
    lines = [line.rstrip("\r") for line in text.split("\n") if line.strip()]
    if len(lines) > 2:
        raise CommandError("Standard input may have two lines: the password, and the authenticator's key.")
    password, authenticator, *_ = *lines, "", ""
    return password, authenticator
