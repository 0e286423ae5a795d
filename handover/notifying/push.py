"""Web push: a request that only the device can read (RFC 8291), signed as coming from this server (RFC 8292)."""

import json
from urllib.parse import urlsplit

import http_ece
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from django.conf import settings
from django.utils.crypto import salted_hmac
from py_vapid import Vapid
from py_vapid.utils import b64urlencode

from handover.models import Delivery, PushDevice
from handover.models.notifications import PUSH_WITHDRAWN
from handover.notifying import texts

KEEP_SECONDS = 3600  # how long the push service keeps it for a device that is offline


def signing_key() -> ec.EllipticCurvePrivateKey:
    """It is derived from the secret key, so that every web process has it and no further file needs a backup."""
    seed = salted_hmac("web push", "", algorithm="sha256").digest()
    return ec.derive_private_key(int.from_bytes(seed) >> 1, ec.SECP256R1())  # 255 bits are within the curve's order.


def public_key() -> str:
    """What a browser subscribes with, as its `applicationServerKey`."""
    return b64urlencode(signing_key().public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint))


def request(delivery: Delivery, device: PushDevice) -> tuple[bytes, dict[str, str]]:
    """The body and headers to post to the device's endpoint."""
    subscription = device.subscription
    body = http_ece.encrypt(
        json.dumps(texts.push_notice(delivery), ensure_ascii=False).encode(),
        private_key=ec.generate_private_key(ec.SECP256R1()),
        dh=bytes.fromhex(subscription["public_key"]),
        auth_secret=bytes.fromhex(subscription["auth_secret"]),
    )
    service = urlsplit(subscription["endpoint"])
    # The subject tells a push service whom to contact. It has to be an https or mailto address.
    contact = settings.PUBLIC_URL if settings.PUBLIC_URL.startswith("https:") else "mailto:handover@localhost"
    claims = {"aud": f"{service.scheme}://{service.netloc}", "sub": contact}
    return body, Vapid(signing_key(), conf={"no-strict": True}).sign(claims) | {
        "Content-Encoding": "aes128gcm",
        "Content-Type": "application/octet-stream",
        "TTL": str(KEEP_SECONDS),
        "Urgency": "normal" if delivery.event == PUSH_WITHDRAWN else "high",
        # A later push with the same topic replaces one that the service has yet to deliver.
        "Topic": delivery.data["question"]["id"],
    }
