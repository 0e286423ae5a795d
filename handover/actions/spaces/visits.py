"""The audit trail's record of the pages that were visited, and of those that were refused."""

from django.db import transaction
from django.db.models import QuerySet

from handover.actions.base import Actor, audit
from handover.models import Space, Task, User
from handover.protocol import limits
from handover.protocol.addresses import host_of
from handover.protocol.control import State
from handover.protocol.host import Lease


def driver(space: Space, lease: Lease) -> Actor:
    return space.agent if lease.agent_drives else User.objects.filter(pk=lease.holder or 0).first()


@transaction.atomic
def record_visit(*, spaces: QuerySet[Space], lease: Lease, url: str) -> None:
    """`spaces` finds one space, or none."""
    spaces = spaces.exclude(state=State.LOST)
    if spaces.update(last_url=url[: limits.VISITED_URL], site=host_of(url)):
        space = spaces.select_related("agent").get()
        audit("page.visited", driver(space, lease), space, quiet=True, url=space.last_url)


def record_refusal(actor: Actor, about: Space | Task, *, url: str, rule: str) -> None:
    audit("page.refused", actor, about, quiet=True, url=url[: limits.VISITED_URL], rule=rule)
