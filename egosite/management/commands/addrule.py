from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from egosite.management.lookups import find_agent, find_team
from handover import selectors
from handover.actions.teams import approvals
from handover.protocol.errors import Problem


class Command(BaseCommand):
    help = 'Add an approval rule, such as "POST https://bank.example/transfer*".'
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("rule", nargs="+", help="a method, and an address with * for anything")
        parser.add_argument("--team", required=True)
        parser.add_argument("--agent", action="append", default=[], help="an agent that it is for; by default all")
        parser.add_argument("--approver", action="append", default=[], help="a person who may approve")

    def handle(
        self, *args: Any, rule: list[str], team: str, agent: list[str], approver: list[str], **options: Any
    ) -> None:
        found, agents = find_team(team), [find_agent(team, name) for name in agent]
        try:
            approvers = [selectors.teammate(found.pk, name, field="approver") for name in approver]
            added = approvals.add_rule(user=None, team=found, text=" ".join(rule), agents=agents, approvers=approvers)
        except Problem as problem:
            raise CommandError(problem.cause.removeprefix("text: ")) from None
        self.stdout.write(f"This now needs an approval: {added.meaning}")
