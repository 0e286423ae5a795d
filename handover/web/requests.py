"""What a page's request says about who is asking, and for which team."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar, cast

from asgiref.sync import async_to_sync
from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest

from handover.actions.upkeep import recovery
from handover.models import Team, User
from handover.notifying import push
from handover.protocol.errors import Problem
from handover.transport.requests import hosts_of

T = TypeVar("T")
PUSH_DEVICE = "push_device"  # In the session: the id of this browser's PushDevice, if it has one.


def person(request: HttpRequest) -> User:
    """Who is signed in. Every page needs a login unless it says otherwise."""
    return cast(User, request.user)


def run_use_case(request: HttpRequest, use_case: Callable[..., Awaitable[T]], /, **args: Any) -> T:
    """Run a use case on the event loop from a view, which has a thread of its own, and hand it the hosts."""
    return async_to_sync(use_case)(hosts_of(request), **args)


def chosen_team(request: HttpRequest, among: QuerySet[Team], refusal: str) -> dict[str, Any]:
    """`team` is the one that ?team= names, or else the first. `teams` are the choices."""
    teams = list(among)
    team = next((each for each in teams if request.GET.get("team") in (None, "", str(each.pk))), None)
    if team is None:
        raise Problem("forbidden", refusal)
    return {"team": team, "teams": teams}


def site_facts(request: HttpRequest) -> dict[str, Any]:
    """For every template. A function among these is called only by a template that uses it."""
    return {
        "sends_email": settings.SENDS_EMAIL,
        "sso": settings.OIDC and settings.OIDC["name"],
        "has_accounts": User.objects.exists,
        "push_key": push.public_key,
        "recovery_key_is_unkept": recovery.is_unkept,
        "secrets_are_locked": recovery.awaited().exists,
    }
