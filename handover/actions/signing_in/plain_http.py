"""The origins on plain http, such as an intranet's, at which a team's admin lets credentials be typed."""

from django.db import transaction

from handover import rights
from handover.actions.base import audit
from handover.actions.signing_in.credential_details import checked_origins
from handover.models import Team, User
from handover.protocol import limits
from handover.protocol.addresses import is_secure
from handover.protocol.errors import Problem, invalid


def allowed_now(team: Team) -> list[str]:
    """Locks the team, so that no credential gets an origin while that is being withdrawn."""
    return Team.objects.select_for_update(no_key=True).get(pk=team.pk).plain_http_origins


def require_allowed(team: Team, origins: list[str]) -> None:
    for origin in origins:
        if not is_secure(origin) and origin not in allowed_now(team):
            raise invalid(
                "origins",
                f"{origin} is not https, so a password would cross the network in the clear. "
                "A team admin can allow plain http for that site, under Credentials or with --allow-http",
            )


@transaction.atomic
def allow(*, user: User | None, team: Team, origins: list[str]) -> list[str]:
    """Returns those of `origins` that are on plain http."""
    rights.require_admin(user, team.pk)
    allowed, plain = allowed_now(team), [each for each in checked_origins(origins) if not is_secure(each)]
    new = [each for each in plain if each not in allowed]
    if len(allowed + new) > limits.PLAIN_HTTP_ORIGINS:
        raise invalid("origins", f"A team may allow {limits.PLAIN_HTTP_ORIGINS} sites on plain http")
    Team.objects.filter(pk=team.pk).update(plain_http_origins=allowed + new)
    for origin in new:
        audit("origin.http_allowed", user, team.pk, origin=origin)
    return plain


@transaction.atomic
def withdraw(*, user: User, team: Team, origin: str) -> None:
    rights.require_admin(user, team.pk)
    if origin not in (allowed := allowed_now(team)):
        return
    if using := [name for name, origins in team.credentials.values_list("name", "origins") if origin in origins]:
        raise Problem("invalid", f"Take {origin} out of these credentials first: {', '.join(using[:20])}.")
    Team.objects.filter(pk=team.pk).update(plain_http_origins=[each for each in allowed if each != origin])
    audit("origin.http_withdrawn", user, team.pk, origin=origin)
