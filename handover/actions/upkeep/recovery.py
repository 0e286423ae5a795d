"""The recovery key, without which the keys in a backup cannot be read.

The server keeps its public half, which is enough to make backups. It keeps the key itself only until somebody has
confirmed that they have a copy.
"""

import json

from cryptography.exceptions import InvalidTag
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from handover.actions.base import audit
from handover.actions.signing_in import mending
from handover.infra import encryption, folder_keys
from handover.lib import key_wrapping
from handover.models import Credential, LockedKeys, RecoveryKey, Team, User
from handover.models.upkeep.recovery import name_of
from handover.protocol.errors import Problem


def require_keeper(user: User | None) -> None:
    """The key opens every team's passwords, so a team's admin is not enough. None is a management command."""
    if user and not user.is_superuser:
        raise Problem("forbidden", "Only a superuser may see the recovery key.")


def is_unkept() -> bool:
    """With every key in the environment, a backup has none to wrap."""
    return bool(folder_keys.read()) and not RecoveryKey.objects.filter(encrypted=b"").exists()


def awaited() -> QuerySet[LockedKeys]:
    return LockedKeys.objects.filter(given_up=False)


def current(*, user: User | None) -> RecoveryKey:
    """The first to ask makes it. Of several processes that ask together, one wins."""
    require_keeper(user)
    return RecoveryKey.objects.first() or RecoveryKey.objects.get_or_create(pk=1, defaults=new_fields())[0]


def new_fields() -> dict[str, object]:
    key = key_wrapping.new_key()
    encrypted = encryption.cipher().encrypt(key.encode())
    return {"public_key": key_wrapping.public_half(key), "encrypted": encrypted, "created_at": timezone.now()}


def confirm_kept(*, user: User | None, name: str) -> None:
    """`name` is that of the key that was shown, in case somebody has made another since."""
    require_keeper(user)
    with transaction.atomic():
        key = RecoveryKey.objects.select_for_update().first()
        if key is None or str(key) != name:
            raise Problem("invalid", "That is no longer the recovery key. Keep the one that is shown now.")
        if not key.is_kept:
            RecoveryKey.objects.update(encrypted=b"")
            tell_every_team("recovery_key.kept", user, name)
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # The log still has the row as it was.


@transaction.atomic
def replace(*, user: User | None) -> RecoveryKey:
    """For a key that is lost or has leaked. Earlier backups still need the one that they were made with."""
    require_keeper(user)
    old = RecoveryKey.objects.select_for_update().first()
    if old and not old.is_kept and encryption.can_decrypt(old.encrypted):
        raise Problem("invalid", "Keep the present key first, and confirm that. The backups so far need it.")
    key, _ = RecoveryKey.objects.update_or_create(pk=1, defaults=new_fields())
    tell_every_team("recovery_key.replaced", user, str(key))
    return key


def tell_every_team(action: str, user: User | None, name: str) -> None:
    for team in Team.objects.values_list("pk", flat=True):
        audit(action, user, team, quiet=True, key=name)


def wrapped(key: RecoveryKey, keys: folder_keys.Keys) -> bytes:
    return key_wrapping.wrap(key.public_key, json.dumps(keys).encode())


def unwrapped(typed: str, content: bytes) -> folder_keys.Keys:
    try:
        return json.loads(key_wrapping.unwrap(typed, content))
    except InvalidTag:
        raise Problem("invalid", "The recovery key is right, but the keys in the backup are damaged.") from None


def require_one_of(typed: str, *public_keys: str) -> str:
    """Returns the public half of the key that was typed."""
    try:
        public_key = key_wrapping.public_half(typed)
    except ValueError as error:
        raise Problem("invalid", f"That is not a recovery key. {error}.") from None
    if public_key not in public_keys:
        needed = " or ".join(map(name_of, public_keys))
        raise Problem(
            "invalid", f"That is another recovery key, or has a slip in it. The one needed is named {needed}."
        )
    return public_key


def adopt(*, public_key: str) -> None:
    """Whoever has just given a key has kept it, so it serves for later backups too unless there is a newer one."""
    RecoveryKey.objects.get_or_create(pk=1, defaults={"public_key": public_key})


def unlock(*, typed: str) -> None:
    """Finish a restore that was made without the recovery key. The files come first, so that it can be run again."""
    if not (public_keys := list(LockedKeys.objects.values_list("public_key", flat=True))):
        raise Problem("invalid", "Nothing here is locked.")
    public_key = require_one_of(typed, *public_keys)
    for locked in LockedKeys.objects.filter(public_key=public_key).order_by("-created_at"):
        folder_keys.put_back(unwrapped(typed, bytes(locked.wrapped)), with_secret_key=locked.with_secret_key)
        locked.delete()
    adopt(public_key=public_key)
    for credential in Credential.objects.defer("shared_login"):
        mending.note_mending(credential)
    tell_every_team("recovery_key.given", None, name_of(public_key))


def give_up(*, user: User | None) -> None:
    """Stop asking for the recovery key of a restore. It can still be given."""
    require_keeper(user)
    LockedKeys.objects.update(given_up=True)
