import dataclasses
import getpass
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from egosite.management import served_address
from egosite.management.lookups import find_agent, find_team
from handover.actions.signing_in import code_sources, credentials
from handover.actions.signing_in.credential_details import (
    CodeDetails,
    Details,
    checked_origins,
    checked_sites,
    details_of,
    label_key,
    read_fields,
)
from handover.models import Credential, Team
from handover.protocol import limits
from handover.protocol.errors import Problem

NEEDED_FOR_A_NEW_ONE = ("origin", "agent", "username")


class Command(BaseCommand):
    help = (
        "Store a credential. Standard input has the password and, on a second line if there is one, "
        "the authenticator's key or otpauth:// address. With --vault it has only that key, or nothing."
    )
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--team", required=True)
        parser.add_argument("--origin", action="extend", nargs="+", help="a site that it is typed in")
        parser.add_argument("--agent", action="extend", nargs="+", help="an agent that may use it")
        parser.add_argument("--username")
        parser.add_argument("--lend", action="extend", nargs="+", help="a site whose login agents get")
        parser.add_argument("--field", default=[], action="append", metavar="LABEL=VALUE", help="a further field")
        parser.add_argument("--remove-field", default=[], action="append", metavar="LABEL")
        parser.add_argument("--vault", metavar="NAME:REFERENCE", help="the password is in one of HANDOVER_VAULTS")
        parser.add_argument(
            "--code-sender",
            action="append",
            metavar="SENDER",
            help="an address, domain or phone number that sends its codes. The code address is printed",
        )
        parser.add_argument("--new-code-address", action="store_true", help="the old one stops working")
        parser.add_argument("--mailbox", metavar="SERVER", help="the IMAP server that its codes come to")
        parser.add_argument("--mailbox-username", help="if it is not the credential's")
        parser.add_argument("--mailbox-password-file", metavar="FILE", type=Path)
        parser.add_argument("--allow-http", action="store_true", help="let the team use these origins on plain http")
        parser.add_argument(
            "--replace", action="store_true", help="change the one of that name, and keep what is not given again"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        team = find_team(options["team"])
        known = team.credentials.filter(pk=credentials.named(team, options["name"])).first()
        if known and not options["replace"]:
            raise CommandError(f"{team} already has a credential called {known}. Add --replace to change it.")
        try:
            credential = change(known, options) if known else add(team, options)
        except Problem as problem:
            raise CommandError(problem.cause) from None
        if credential.codes and (options["code_sender"] or options["new_code_address"]):
            self.stdout.write(served_address.public_url() + code_sources.path_of(credential.codes))
        else:
            self.stdout.write(f"{'Changed' if known else 'Stored'} {credential}, for {', '.join(credential.origins)}.")
        if not known and not credential.has_password:
            self.stderr.write("Standard input had no password, so it signs in by a code or a link alone.")
        if credential.status != Credential.Status.READY:
            self.stderr.write(f"It is still {credential.status}, so it is not used.")


def add(team: Team, options: dict[str, Any]) -> Credential:
    if missing := [f"--{name}" for name in NEEDED_FOR_A_NEW_ONE if options[name] is None]:
        raise CommandError(
            f"{team} has no credential called {options['name']!r}. A new one needs {', '.join(missing)}."
        )
    details = with_options(Details(options["name"], [], "", []), options)
    return credentials.add_credential(user=None, team=team, details=details)


def change(credential: Credential, options: dict[str, Any]) -> Credential:
    details = with_options(before := details_of(credential), options)
    if credential.has_password and not credential.vault and not details.password and is_the_same(details, before):
        # A script whose source of passwords has failed must not be told that it has rotated one.
        raise CommandError("Standard input has no password, and nothing else would change.")
    credentials.change_credential(user=None, credential=credential, details=details)
    credential.refresh_from_db()
    return credential


def is_the_same(details: Details, before: Details) -> bool:
    return set(details.agents) == set(before.agents) and before == dataclasses.replace(
        details, agents=before.agents, allow_http=False
    )


def with_options(before: Details, options: dict[str, Any]) -> Details:
    details = dataclasses.replace(before, allow_http=options["allow_http"])
    if options["origin"]:
        details.origins = checked_origins(options["origin"])
    if options["agent"]:
        details.agents = [find_agent(options["team"], each) for each in options["agent"]]
    if options["username"] is not None:
        details.username = options["username"].strip()
    if options["lend"]:
        details.lent_sites = checked_sites(options["lend"])
    details.fields = changed_fields(before.fields, read_fields(options["field"]), options["remove_field"])
    details.password, details.authenticator = read_secrets(has_password=not options["vault"])
    details.vault = options["vault"] or ("" if details.password else before.vault)
    details.codes = with_code_options(before.codes, options, details.username)
    return details


def with_code_options(before: CodeDetails, options: dict[str, Any], username: str) -> CodeDetails:
    codes = dataclasses.replace(before, replaces_address=options["new_code_address"])
    if options["code_sender"]:
        codes.senders = code_sources.checked_senders(CodeDetails(options["code_sender"]))
    if options["mailbox"] is not None:
        codes.mailbox = options["mailbox"]
    if (options["mailbox_username"] and not codes.mailbox) or (codes.replaces_address and not codes.senders):
        raise CommandError("--mailbox-username needs --mailbox, and --new-code-address needs --code-sender.")
    codes.mailbox_username = options["mailbox_username"] or before.mailbox_username or (codes.mailbox and username)
    if path := options["mailbox_password_file"]:
        try:
            codes.mailbox_password = path.read_text("utf-8-sig").partition("\n")[0]
        except (OSError, UnicodeDecodeError):
            raise CommandError(f"{path} cannot be read as UTF-8 text.") from None
        if not codes.mailbox_password:
            raise CommandError(f"The first line of {path} is empty.")
    return codes


def changed_fields(before: dict[str, str], given: dict[str, str], removed: list[str]) -> dict[str, str]:
    for label in removed:
        if label_key(label) not in map(label_key, before):
            raise CommandError(f"It has no field called {label!r}. It has: {', '.join(before) or 'none'}.")
    for label, value in given.items():
        if not value:
            raise CommandError(f"Give the value of {label!r}, or use --remove-field.")
    replaced = set(map(label_key, [*given, *removed]))
    return {label: value for label, value in before.items() if label_key(label) not in replaced} | given


def read_secrets(*, has_password: bool) -> tuple[str, str]:
    """The password and the authenticator's key. Either may be empty."""
    if sys.stdin.isatty():
        return getpass.getpass() if has_password else "", getpass.getpass("Authenticator's key (Enter for none): ")
    try:
        text = sys.stdin.buffer.read(limits.BODY_BYTES).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise CommandError("Standard input is not UTF-8 text.") from None
    # A password may begin or end with a space, so only the line's end is dropped.
    lines = [line.rstrip("\r") for line in text.split("\n") if line.strip()]
    if not has_password and len(lines) > 1:
        raise CommandError("With --vault, standard input may have one line: the authenticator's key.")
    if len(lines) > 2:
        raise CommandError("Standard input may have two lines: the password, and the authenticator's key.")
    # After an empty first line, a key that stands alone must not be taken for the password and sent to the site.
    if len(lines) == 1 and not (has_password and text.partition("\n")[0].strip()):
        return "", lines[0]
    password, authenticator, *_ = *lines, "", ""
    return password, authenticator
