"""A delivery's attempts: claiming one, and recording how it went."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from handover import selectors
from handover.actions.base import audit
from handover.actions.notices import notices
from handover.infra import events
from handover.models import Delivery, PushDevice, Webhook
from handover.models.notifications import ENDINGS, TEST

RETRY_AFTER = [timedelta(seconds=seconds) for seconds in (2, 10, 60, 300, 1800, 7200)]
# A claimed delivery is tried again after this long. No attempt takes as long, so that means its process died.
ATTEMPT_LEASE = timedelta(seconds=60)
TELL_AFTER_ATTEMPTS = 3  # A webhook's person is not troubled with a receiver that is only restarting.


def take_due(*, now: datetime, most: int, most_emails: int) -> list[Delivery]:
    """Claim deliveries for one attempt each. Of several processes, one wins each."""
    if not selectors.is_any_due(Delivery, now):
        return []
    due = (
        Delivery.objects.filter(due_at__lte=now)
        .select_related("team", "webhook", "device", "question", "invitation", "guest_link")
        .order_by("due_at")
    )
    taken, is_email = [], Q(channel=Delivery.Channel.EMAIL)
    for delivery in [*due.exclude(is_email)[:most], *due.filter(is_email)[:most_emails]]:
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
    if delivery.channel == Delivery.Channel.PUSH and delivery.question:
        # A device shows only a question's latest push, so one that is tried again must not undo a later one.
        later = delivery.question.deliveries.filter(device=delivery.device, created_at__gt=delivery.created_at)
        return delivery.device is None or later.exists()
    if delivery.event == "invitation":
        return delivery.invitation is None
    if delivery.guest_link and delivery.guest_link.revoked_at:
        return True
    return bool(delivery.question and not delivery.question.pending and delivery.event not in ENDINGS)


@dataclass(frozen=True)
class Outcome:
    error: str = ""
    wait: timedelta = timedelta()  # the least time until the next attempt, if the receiver asked for one
    gone: bool = False  # The receiver wants no more.


@transaction.atomic
def record_attempt(*, delivery: Delivery, outcome: Outcome) -> None:
    again = outcome.error and not outcome.gone and delivery.event != TEST and delivery.attempts <= len(RETRY_AFTER)
    wait = min(outcome.wait, RETRY_AFTER[-1])
    Delivery.objects.filter(pk=delivery.pk, attempts=delivery.attempts).update(
        status=Delivery.Status.PENDING if again else Delivery.Status.FAILED if outcome.error else Delivery.Status.SENT,
        due_at=timezone.now() + max(wait, RETRY_AFTER[delivery.attempts - 1]) if again else None,
        error=outcome.error[:300],
    )
    if delivery.event == TEST:
        events.publish(delivery.id)
    if delivery.webhook:
        note_health(delivery.webhook, delivery, outcome)
    if outcome.gone and Webhook.objects.filter(pk=delivery.webhook_id or "").delete()[0]:
        audit("webhook.removed", None, delivery.team_id, host=delivery.to)
    if outcome.gone:
        PushDevice.objects.filter(pk=delivery.device_id or "").delete()


def note_health(webhook: Webhook, delivery: Delivery, outcome: Outcome) -> None:
    """Keep why it failed for its page and the inbox. Its person gets one email for each spell of failures."""
    row = Webhook.objects.filter(pk=webhook.pk)
    if not outcome.error:
        row.exclude(failure="").update(failure="", failure_told=False)
        return
    row.update(failure=outcome.error[:300])
    is_lasting = outcome.gone or delivery.attempts >= TELL_AFTER_ATTEMPTS
    if (
        is_lasting
        and delivery.event != TEST
        and (outcome.gone or row.filter(failure_told=False).update(failure_told=True))
    ):
        notices.tell_of_failing_webhook(webhook, delivery.team_id, outcome.error)
