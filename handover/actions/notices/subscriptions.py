"""Where a person or a team wants to be told of questions: webhooks, and devices that take web push."""

import base64
import hashlib
from datetime import timedelta
from urllib.parse import urlsplit

from cryptography.hazmat.primitives.asymmetric import ec
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from handover import rights, selectors
from handover.actions.base import audit
from handover.actions.notices import notices
from handover.infra import encryption, events
from handover.models import Delivery, PushDevice, Role, Team, User, Webhook
from handover.models.notifications import DELIVERIES, TEST
from handover.protocol import limits
from handover.protocol.addresses import endpoint, web_url
from handover.protocol.errors import Problem, invalid

AUTH_SECRET_BYTES = 16


@transaction.atomic
def add_webhook(*, user: User, team: Team | None, url: str, format: str) -> Webhook:
    """Add a webhook for the team or, if `team` is None, for this person."""
    if team:
        rights.require_role(user, team.pk, Role.ADMIN)
    owned = team.webhooks if team else user.webhooks
    if owned.count() >= limits.WEBHOOKS:
        raise invalid("url", f"There may be {limits.WEBHOOKS} webhooks here. Remove one first")
    try:
        webhook = Webhook(team=team, person=None if team else user, format=format, added_by=user)
        webhook.url = web_url(url)
    except Problem as problem:
        raise problem if problem.code == "invalid" else invalid("url", "Give an http or https address") from None
    others = (other.url for other in owned.all() if encryption.can_decrypt(other.encrypted_url))
    if destination(webhook.url) in map(destination, others):
        raise invalid("url", "That webhook is here already")
    webhook.hears_endings = bool(team) and format == Webhook.Format.STANDARD
    webhook.save()
    if team:
        audit("webhook.added", user, team.pk, host=str(webhook))
    return webhook


def destination(url: str) -> tuple[object, ...]:
    parts = urlsplit(url)
    return endpoint(url), parts.path.rstrip("/"), parts.query


@transaction.atomic
def choose_endings(*, user: User, webhook: Webhook, hears: bool) -> None:
    if not webhook.team_id or webhook.format != Webhook.Format.STANDARD:
        raise Problem("forbidden", "Only a team's JSON webhook hears of endings.")
    rights.require_role(user, webhook.team_id, Role.ADMIN)
    Webhook.objects.filter(pk=webhook.pk).update(hears_endings=hears)
    audit("webhook.changed", user, webhook.team_id, host=str(webhook), hears_endings=hears)


@transaction.atomic
def queue_test(*, user: User, webhook: Webhook | None) -> Delivery:
    """To this webhook or, with none, to the person's email address."""
    if webhook and webhook.team_id:
        rights.require_role(user, webhook.team_id, Role.ADMIN)
    if not webhook and not (settings.SENDS_EMAIL and user.email):
        raise Problem(
            "invalid", "Save an email address first." if settings.SENDS_EMAIL else "This server sends no email."
        )
    if (team := (webhook and webhook.team) or selectors.teams(user).first()) is None:
        raise Problem("forbidden", "You are not on a team yet.")
    if team.deliveries.filter(event=TEST, created_at__gt=timezone.now() - timedelta(minutes=1)).count() >= limits.TESTS:
        raise Problem("rate_limited", f"A team may send {limits.TESTS} tests a minute.")
    route = notices.webhook_route(webhook) if webhook else {"channel": Delivery.Channel.EMAIL, "to": user.email}
    events.publish(DELIVERIES)
    return team.deliveries.create(event=TEST, data={"team": team.name, "by": user.username}, **route)


@transaction.atomic
def remove_webhook(*, user: User, webhook: Webhook) -> None:
    if webhook.team_id:
        rights.require_role(user, webhook.team_id, Role.ADMIN)
        audit("webhook.removed", user, webhook.team_id, host=str(webhook))
    webhook.delete()


@transaction.atomic
def add_push_device(*, user: User, endpoint: str, p256dh: str, auth: str) -> PushDevice:
    """The arguments are those of a browser's PushSubscription. Past the limit, the oldest device makes room."""
    try:
        public_key, secret = (base64.urlsafe_b64decode(f"{text}==") for text in (p256dh, auth))
        ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), public_key)
        endpoint = web_url(endpoint)
    except (ValueError, Problem):
        raise invalid("subscription", "Send a push subscription's endpoint and its two keys") from None
    if len(secret) != AUTH_SECRET_BYTES:
        raise invalid("auth", f"The secret has {AUTH_SECRET_BYTES} bytes")
    encrypted = encryption.encrypt_json(
        {"endpoint": endpoint, "public_key": public_key.hex(), "auth_secret": secret.hex()}
    )
    fields = {"person": user, "encrypted": encrypted, "host": urlsplit(endpoint).hostname}
    digest = hashlib.sha256(endpoint.encode()).hexdigest()
    device, _ = PushDevice.objects.update_or_create(digest=digest, defaults=fields)
    for surplus in user.push_devices.order_by("-created_at")[limits.PUSH_DEVICES :]:
        surplus.delete()
    return device


def remove_push_device(*, user: User, id: str) -> None:
    user.push_devices.filter(pk=id).delete()
