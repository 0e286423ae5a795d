"""Format 1 stored a network rule as it was typed, even one that did not do what it seemed to say."""

import re
from typing import Any

from django.db import migrations

from handover.protocol.network_rules import spelt_out

# A team that lists no allowed hosts allows all of them. No site has this name.
NO_HOST = "nothing.invalid"
WITH_A_PATH = re.compile(r"(https?://[^/]*)/(?![/*]*$).*", re.IGNORECASE)
START_OF_AN_ADDRESS = re.compile(r"((?:\d{1,3}\.){0,2}\d{1,3})\.?(:\d+)?")


def first_reading(*texts: str) -> list[str]:
    """It is empty for a rule that never matched anything, such as one for port 81322."""
    for text in texts:
        try:
            return spelt_out(text)
        except ValueError:
            continue
    return []


def as_it_was_read(text: str) -> str:
    """Format 1 ignored a path, and took *example.com for example.com."""
    return re.sub(r"^https?://([^/]*).*", r"\1", text, flags=re.IGNORECASE).removeprefix("*").removeprefix(".")


def allowing(text: str) -> list[str]:
    """A rule for one path opened its whole host. No rule can say what its author wrote, so it goes."""
    return [] if WITH_A_PATH.fullmatch(text) else first_reading(text.rstrip("/"), as_it_was_read(text))


def denying(text: str) -> list[str]:
    """A rule for one path goes on denying its whole host, and the start of an address denies all that begin so."""
    host = as_it_was_read(text)
    start = START_OF_AN_ADDRESS.fullmatch(host)
    return first_reading(text.rstrip("/"), f"{start[1]}.*{start[2] or ''}" if start else host)


def spell_out(apps: Any, schema_editor: Any) -> None:
    for team in apps.get_model("handover", "Team").objects.all():
        before = {"allow": team.allowed_hosts, "deny": team.denied_hosts}
        allow = [rule for text in team.allowed_hosts for rule in allowing(text.strip())]
        deny = [rule for text in team.denied_hosts for rule in denying(text.strip())]
        if team.allowed_hosts and not allow:
            allow = [NO_HOST]
        if (after := {"allow": allow, "deny": deny}) != before:
            team.allowed_hosts, team.denied_hosts, team.rules_version = allow, deny, team.rules_version + 1
            team.save()
            detail = after | {"allow_before": before["allow"], "deny_before": before["deny"]}
            apps.get_model("handover", "AuditEntry").objects.create(team=team, action="network.changed", detail=detail)


class Migration(migrations.Migration):
    dependencies = [("handover", "0032_one_action_for_a_failed_save")]

    operations = [migrations.RunPython(spell_out)]
