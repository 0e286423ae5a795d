from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import transaction

from agents import tokens
from handover.actions.teams import teams
from handover.models import Agent
from handover.models.agents import PERMISSIONS
from handover.protocol.errors import Problem


class Command(BaseCommand):
    help = "Create an agent, and its team if that is new. Prints its token, which is shown only this once."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--team", required=True)
        parser.add_argument("--allow", action="append", choices=PERMISSIONS, default=[], type=str.lower)
        parser.add_argument("--sealed", choices=Agent.SealingPolicy.values, default="auto", type=str.lower)
        parser.add_argument("--replay", action="store_true", help="Record its steps, with pictures.")

    def handle(self, *args: Any, name: str, team: str, allow: list[str], sealed: str, **options: Any) -> None:
        try:
            with transaction.atomic():
                _, token = tokens.add_agent(
                    actor=None,
                    team=teams.team_named(team),
                    name=name,
                    permissions=allow,
                    sealing_policy=sealed,
                    replay=options["replay"],
                )
        except Problem as problem:
            raise CommandError(problem.cause) from None
        self.stdout.write(token)
