"""Who is told of what. Deliveries are only written here; `notifying/` sends them."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from handover import rights, selectors, serializers
from handover.actions.base import audit
from handover.infra import events
from handover.models import Delivery, Invitation, Question, Role, Team, User, Webhook
from handover.models.notifications import DELIVERIES
from handover.protocol import limits
from handover.protocol.addresses import web_url
from handover.protocol.errors import Problem, invalid

RETRY_AFTER = [timedelta(seconds=seconds) for seconds in (2, 10, 60, 300, 1800, 7200)]
# A claimed delivery is tried again after this long. No attempt takes as long, so that means its process died.
ATTEMPT_LEASE = timedelta(seconds=60)


def announce(event: str, question: Question, *, not_telling: int | None = None) -> None:
    """Tell the person who is asked, or else the team's workers; and the team's own webhooks."""
    task, agent = question.task, question.task.agent
    addressee = rights.addressee(task, question)
    wanting = Q(pk=addressee) if addressee else Q(notify_for_team=True)
    people = [person for person in selectors.workers(agent.team_id).filter(wanting) if person.pk != not_telling]
    webhooks = Webhook.objects.filter(Q(team=agent.team_id) | Q(person__in=people))
    addresses = [person.email for person in people if settings.SENDS_EMAIL and person.email and person.notify_by_email]
    routes: list[dict[str, Any]] = [{"channel": Delivery.Channel.EMAIL, "to": address} for address in addresses]
    routes += [{"channel": Delivery.Channel.WEBHOOK, "to": str(each), "webhook": each} for each in webhooks]
    if not routes:
        return
    data = {
        "question": serializers.question(question),
        "agent": agent.name,
        "title": task.title,
        "for": str(question.assignee or task.owner) if addressee else None,
    }
    Delivery.objects.bulk_create(
        Delivery(id=Delivery.new_id(), team_id=agent.team_id, event=event, question=question, data=data, **route)
        for route in routes
    )
    events.publish(DELIVERIES)


def send_invitation(invitation: Invitation) -> None:
    if settings.SENDS_EMAIL and invitation.email:
        route = {"channel": Delivery.Channel.EMAIL, "to": invitation.email}
        invitation.team.deliveries.create(event="invitation", invitation=invitation, **route)
        events.publish(DELIVERIES)


def take_due(*, now: datetime, most: int) -> list[Delivery]:
    """Claim deliveries for one attempt each. Of several processes, one wins each."""
    due = Delivery.objects.filter(due_at__lte=now).select_related("team", "webhook", "question", "invitation")
    taken = []
    for delivery in due.order_by("due_at")[:most]:
        unclaimed = Delivery.objects.filter(pk=delivery.pk, attempts=delivery.attempts, due_at=delivery.due_at)
        delivery.attempts += 1
        if is_obsolete(delivery):
            unclaimed.update(status=Delivery.Status.DROPPED, due_at=None)
        elif unclaimed.update(attempts=delivery.attempts, due_at=now + ATTEMPT_LEASE):
            taken.append(delivery)
    return taken


def is_obsolete(delivery: Delivery) -> bool:
    if delivery.channel == Delivery.Channel.WEBHOOK and delivery.webhook is None:
        return True
    return not delivery.question.pending if delivery.question else delivery.invitation is None


@dataclass(frozen=True)
class Outcome:
    error: str = ""
    wait: timedelta = timedelta()  # the least time until the next attempt, if the receiver asked for one
    gone: bool = False  # The receiver wants no more.


@transaction.atomic
def record_attempt(*, delivery: Delivery, outcome: Outcome) -> None:
    again = outcome.error and not outcome.gone and delivery.attempts <= len(RETRY_AFTER)
    wait = min(outcome.wait, RETRY_AFTER[-1])
    Delivery.objects.filter(pk=delivery.pk, attempts=delivery.attempts).update(
        status=Delivery.Status.PENDING if again else Delivery.Status.FAILED if outcome.error else Delivery.Status.SENT,
        due_at=timezone.now() + max(wait, RETRY_AFTER[delivery.attempts - 1]) if again else None,
        error=outcome.error[:300],
    )
    if outcome.gone and Webhook.objects.filter(pk=delivery.webhook_id or "").delete()[0]:
        audit("webhook.removed", None, delivery.team_id, host=delivery.to)


@transaction.atomic
def add_webhook(*, user: User, team: Team | None, url: str, format: str) -> Webhook:
    """Add a webhook for the team or, if `team` is None, for this person."""
    if team:
        rights.require_role(user, team.pk, Role.ADMIN)
    owned = team.webhooks if team else user.webhooks
    if owned.count() >= limits.WEBHOOKS:
        raise invalid("url", f"There may be {limits.WEBHOOKS} webhooks here. Remove one first")
    try:
        webhook = owned.create(url=web_url(url), format=format)
    except Problem as problem:
        raise problem if problem.code == "invalid" else invalid("url", "Give an http or https address") from None
    if team:
        audit("webhook.added", user, team.pk, host=str(webhook))
    return webhook


@transaction.atomic
def remove_webhook(*, user: User, webhook: Webhook) -> None:
    if webhook.team_id:
        rights.require_role(user, webhook.team_id, Role.ADMIN)
        audit("webhook.removed", user, webhook.team_id, host=str(webhook))
    webhook.delete()
