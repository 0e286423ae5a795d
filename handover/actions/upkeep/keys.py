"""Everything that is encrypted with the profile keys, for rotating them and for checking that they are there."""

from typing import Any

from allauth.mfa.models import Authenticator
from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from handover.infra import encryption
from handover.models import (
    CodeSource,
    Credential,
    LockedKeys,
    Profile,
    ProfilePart,
    ProfileVersion,
    PushDevice,
    RecoveryKey,
    Replay,
    Webhook,
)
from handover.protocol.errors import Problem

# The items of an authenticator's data that allauth passes through its adapter: a key, and the seed of recovery codes.
AUTHENTICATOR_SECRETS = ("secret", "seed")


def rotate_key() -> int:
    """Encrypt everything with the newest key, and return how many saved logins that was.

    The key file keeps the old keys until that is committed, so an interrupted run leaves everything readable.
    """
    from_file = not settings.PROFILE_KEYS
    saved, count = Profile.objects.exclude(encrypted=b""), 0
    with transaction.atomic():
        if from_file:
            encryption.store_keys(encryption.new_key(), *encryption.keys())
        for id, name in list(saved.values_list("pk", "name")):
            list(saved.select_for_update(no_key=True).filter(pk=id).values("pk"))
            count += encrypt_again(saved.filter(pk=id), name)
            encrypt_again(ProfileVersion.objects.filter(profile=id), name)
            encrypt_again(ProfilePart.objects.filter(profile=id), name)
        for credential in Credential.objects.select_for_update(no_key=True):
            encrypted = rotated(credential.encrypted, credential.name, "The credential")
            Credential.objects.filter(pk=credential.pk).update(encrypted=encrypted, shared_login=b"", shared_at=None)
        for source in CodeSource.objects.select_for_update(no_key=True):
            source.encrypted = rotated(source.encrypted, source.credential.name, "The credential")
            source.save(update_fields=["encrypted"])
        for webhook in Webhook.objects.select_for_update(no_key=True):
            webhook.encrypted_url = rotated(webhook.encrypted_url, webhook.host, "The webhook")
            webhook.save(update_fields=["encrypted_url"])
        for device in PushDevice.objects.select_for_update(no_key=True):
            device.encrypted = rotated(device.encrypted, device.host, "The push subscription at")
            device.save(update_fields=["encrypted"])
        for key in RecoveryKey.objects.select_for_update().exclude(encrypted=b""):
            RecoveryKey.objects.update(encrypted=rotated(key.encrypted, str(key), "The recovery key"))
        for id, encrypted_key in list(Replay.objects.values_list("pk", "encrypted_key")):
            Replay.objects.filter(pk=id).update(encrypted_key=rotated(encrypted_key, id, "The replay of"))
        for authenticator in Authenticator.objects.select_for_update(no_key=True):
            for item in authenticator.data.keys() & AUTHENTICATOR_SECRETS:
                encrypted = authenticator.data[item].encode()
                authenticator.data[item] = rotated(encrypted, str(authenticator.user), "The second factor of").decode()
            authenticator.save(update_fields=["data"])
    if from_file:
        encryption.store_keys(encryption.keys()[0])
    return count


def rotated(encrypted: bytes | memoryview, name: str, what: str) -> bytes:
    """What a restore has left locked stays as it is, so that it opens if the recovery key is ever given."""
    try:
        return encryption.cipher().encrypt(encryption.decrypt(encrypted, name, what=what))
    except Problem:
        if LockedKeys.objects.exists():
            return bytes(encrypted)
        raise


def encrypt_again(rows: QuerySet[Any], profile_name: str) -> int:
    """Returns how many rows it changed."""
    count = 0
    for id in list(rows.values_list("pk", flat=True)):
        encrypted = rows.values_list("encrypted", flat=True).get(pk=id)
        if (again := rotated(encrypted, profile_name, "The profile")) != bytes(encrypted):
            count += rows.filter(pk=id).update(encrypted=again)
    return count


def has_the_key() -> bool:
    """Whether the newest of each kind can be decrypted."""
    samples = [
        *Profile.objects.exclude(saved_at=None).order_by("-saved_at").values_list("encrypted", flat=True)[:1],
        *Credential.objects.order_by("-changed_at").values_list("encrypted", flat=True)[:1],
        *Webhook.objects.order_by("-created_at").values_list("encrypted_url", flat=True)[:1],
        *PushDevice.objects.order_by("-created_at").values_list("encrypted", flat=True)[:1],
        *Replay.objects.order_by("-task__created_at").values_list("encrypted_key", flat=True)[:1],
    ]
    for data in Authenticator.objects.order_by("-created_at").values_list("data", flat=True)[:1]:
        samples += [data[item].encode() for item in data.keys() & AUTHENTICATOR_SECRETS]
    return all(map(encryption.can_decrypt, samples))
