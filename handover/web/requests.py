"""What a page's request says about who is asking, and for which team."""

from typing import Any, cast

from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest

from handover.errors import Problem
from handover.models import Team, User


def person(request: HttpRequest) -> User:
    """Who is signed in. Every page needs a login unless it says otherwise."""
    return cast(User, request.user)


def chosen_team(request: HttpRequest, among: QuerySet[Team], refusal: str) -> dict[str, Any]:
    """`team` is the one that ?team= names, or else the first. `teams` are the choices."""
    teams = list(among)
    team = next((each for each in teams if request.GET.get("team") in (None, "", str(each.pk))), None)
    if team is None:
        raise Problem("forbidden", refusal)
    return {"team": team, "teams": teams}


def site_facts(request: HttpRequest) -> dict[str, Any]:
    return {"sends_email": settings.SENDS_EMAIL, "sso": settings.OIDC and settings.OIDC["name"]}
