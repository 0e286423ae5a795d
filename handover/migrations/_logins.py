"""Rewrites the logins that earlier releases saved.

A login is encrypted, and its key may be missing when the database is migrated: after a restore without the recovery
key, say. Such a row keeps its bytes and `awaits_migration`, and is rewritten when it is first read with its key.
"""

import base64
import hashlib
from typing import Any

from django.db import transaction

from handover.infra import encryption
from handover.protocol.logins.entries import Json, Login, cookie_entry, key_of, kind_of

WORKSPACE = key_of("workspace", "")


@transaction.atomic
def migrate_profile(apps: Any, profile_id: str) -> None:
    """All of its versions go together, because a part is kept only while a version names it."""
    profiles, versions, parts = (
        apps.get_model("handover", name).objects for name in ("Profile", "ProfileVersion", "ProfilePart")
    )
    list(profiles.select_for_update(no_key=True).filter(pk=profile_id).values("pk"))
    for table, rows in ((profiles, profiles.filter(pk=profile_id)), (versions, versions.filter(profile=profile_id))):
        for id in list(rows.filter(awaits_migration=True).values_list("pk", flat=True)):
            row = table.filter(pk=id)
            if not encryption.can_decrypt(encrypted := row.values_list("encrypted", flat=True).get()):
                continue
            login, workspace = migrated(encryption.decrypt_json(encrypted, ""))
            if workspace:
                content = {"encrypted": encryption.cipher().encrypt(workspace)}
                parts.get_or_create(profile_id=profile_id, digest=login.entries[WORKSPACE]["part"], defaults=content)
            named = {"parts": login.parts} if table is versions else {}
            row.update(encrypted=encryption.encrypt_json(vars(login)), awaits_migration=False, **named)


def migrated(stored: Json) -> tuple[Login, bytes]:
    """Today's login, and the desktop's workspace if that was inside it."""
    if "entries" in stored:
        login = Login(**stored)
    else:  # Format 1 stored Playwright's storage state.
        login = Login.from_storage_state(stored)
        if stored.get("workspace"):
            login.entries[WORKSPACE] = stored["workspace"]
    # In format 2, a site's cookie had the same key whether or not it was set inside a stranger's frame.
    for key, value in list(login.entries.items()):
        if kind_of(key) == "cookie" and (own_key := cookie_entry(value)[0]) != key:
            login.entries[own_key] = login.entries.pop(key)
            if key in login.changed_at:
                login.changed_at[own_key] = login.changed_at.pop(key)
    if not isinstance(inline := login.entries.get(WORKSPACE), str):
        return login, b""
    workspace = base64.b64decode(inline)
    login.entries[WORKSPACE] = {"part": hashlib.sha256(workspace).hexdigest()}
    return login, workspace
