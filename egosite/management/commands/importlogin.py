import time
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from egosite.management.lookups import find_agent
from handover import selectors
from handover.actions.logins import login_versions
from handover.protocol import limits
from handover.protocol.errors import Problem
from handover.protocol.logins.importing import read_login_file


class Command(BaseCommand):
    help = (
        "Import a login into an agent's profile, from Playwright's storage state, cookies.txt or an extension's JSON."
    )
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the profile's name")
        parser.add_argument("file", type=Path)
        parser.add_argument("--team", required=True)
        parser.add_argument("--agent", required=True)
        parser.add_argument("--site", action="append", default=[], help="keep only this site, with its subdomains")
        parser.add_argument("--shared", action="store_true", help="import into the team's shared login of that name")

    def handle(self, *args: Any, name: str, file: Path, team: str, agent: str, site: list[str], **options: Any) -> None:
        try:
            with file.open("rb") as opened:
                login = read_login_file(opened.read(limits.LOGIN_FILE_BYTES + 1), time.time())
            wanted = [selectors.folded(each).rpartition("://")[2].strip("./") for each in site]
            hosts = {
                host for host in login.hosts if not wanted or any(f".{host}".endswith(f".{each}") for each in wanted)
            }
            owner, name = find_agent(team, agent), selectors.url_name(name, "name")
            profile = login_versions.import_login(
                user=None, agent=owner, name=name, login=login, hosts=hosts, shared=options["shared"]
            )
        except OSError as error:
            raise CommandError(f"{file} cannot be read: {error.strerror}.") from None
        except Problem as problem:
            raise CommandError(problem.cause) from None
        self.stdout.write(f"Imported into {profile}: {', '.join(sorted(hosts))}")
