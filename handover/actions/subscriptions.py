"""Where a person or a team wants to be told of questions: webhooks, and devices that take web push."""

import base64

from cryptography.hazmat.primitives.asymmetric import ec
from django.db import transaction

from handover import rights
from handover.actions.base import audit
from handover.models import PushDevice, Role, Team, User, Webhook
from handover.protocol import limits
from handover.protocol.addresses import web_url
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
        webhook = Webhook(team=team, person=None if team else user, format=format)
        webhook.url = web_url(url)
    except Problem as problem:
        raise problem if problem.code == "invalid" else invalid("url", "Give an http or https address") from None
    webhook.save()
    if team:
        audit("webhook.added", user, team.pk, host=str(webhook))
    return webhook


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
    fields = {"person": user, "public_key": public_key, "auth_secret": secret}
    device, _ = PushDevice.objects.update_or_create(endpoint=endpoint, defaults=fields)
    for surplus in user.push_devices.order_by("-created_at")[limits.PUSH_DEVICES :]:
        surplus.delete()
    return device


def remove_push_device(*, user: User, id: str) -> None:
    user.push_devices.filter(pk=id).delete()
