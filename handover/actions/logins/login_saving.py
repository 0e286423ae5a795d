"""Saving what a space or a check has changed in a login. `protocol/logins/merging.py` has the rules."""

import dataclasses
from collections.abc import Collection
from datetime import datetime
from itertools import starmap
from typing import NamedTuple

from django.db import transaction
from django.db.models import Min

from handover.actions.base import audit
from handover.actions.logins import login_checks
from handover.actions.logins.login_versions import Cause, lock_profile, login_of, open_spaces, saving_spaces, store
from handover.infra import encryption
from handover.models import LoginCheck, Profile, ProfilePart, Space
from handover.protocol import limits
from handover.protocol.control import State
from handover.protocol.logins.entries import Login, is_credential
from handover.protocol.logins.merging import Merged, Run, merge

# Hosts and web processes may differ by this many seconds.
CLOCK_MARGIN = 600


def lacking_parts(*, profile_id: str, run: Run) -> set[str]:
    named = set(Login({change.key: change.value for change in run.changes}).parts)
    return named - set(
        ProfilePart.objects.filter(profile=profile_id, digest__in=named).values_list("digest", flat=True)
    )


def encrypted_parts(parts: dict[str, bytes]) -> dict[str, bytes]:
    """This takes a while for a large one, so it is done before any lock is taken."""
    return {digest: encryption.cipher().encrypt(content) for digest, content in parts.items()}


class Draft(NamedTuple):
    """A run merged into a profile. It is made before any lock is taken, since a large login takes a while."""

    made_from: tuple[int, datetime | None]  # the profile's version, and when that was last amended
    merged: Merged
    encrypted: bytes | None  # None if there is nothing to save


def draft(profile_id: str, run: Run, parts: Collection[str], given_epoch: int) -> Draft | None:
    if (profile := Profile.objects.filter(pk=profile_id).first()) is None:
        return None
    saved, lacking = login_of(profile, profile.name), lacking_parts(profile_id=profile.id, run=run) - set(parts)
    changes = [each for each in run.changes if not lacking.intersection(Login({each.key: each.value}).parts)]
    oldest = (open_spaces(profile) | saving_spaces().filter(profile=profile)).aggregate(at=Min("created_at"))["at"]
    merged = merge(
        saved,
        dataclasses.replace(run, changes=changes),
        given_epoch=given_epoch,
        dead_sites={check.site for check in profile.checks.filter(result=LoginCheck.Result.DEAD)},
        oldest_open=min(run.opened_at, oldest.timestamp() if oldest else run.opened_at) - CLOCK_MARGIN,
    )
    entries = merged.login.entries
    is_wanted = entries != saved.entries and (not profile.forgotten or any(starmap(is_credential, entries.items())))
    encrypted = encryption.encrypt_json(vars(merged.login)) if is_wanted or merged.signed_in else None
    return Draft((profile.version, profile.saved_at), merged, encrypted)


def save_run(*, space: Space, run: Run, parts: dict[str, bytes]) -> None:
    """Merge a space's changes into its profile. `parts` are encrypted."""
    while new := draft(space.profile_id or "", run, parts, space.given_epoch):
        with transaction.atomic():
            profile = lock_profile(space.profile_id or "", space.conversation_id)
            # If the space has been given again since the run was read, another save is on its way.
            saving = Space.objects.filter(pk=space.pk, keeps_login=True, given_epoch=space.given_epoch)
            if profile is None or (current := saving.first()) is None:
                return None
            if (profile.version, profile.saved_at) == new.made_from:
                return store_run(profile, current, run, new, parts)
    return None


def store_run(profile: Profile, space: Space, run: Run, new: Draft, parts: dict[str, bytes]) -> None:
    merged, unread, number = new.merged, run.unread, space.profile_version
    person = space.given_by if merged.signed_in else None
    has_news = space.given_by or new.encrypted or not profile.options
    if person or (has_news and not profile.signed_in_by.exists()):
        Profile.objects.filter(pk=profile.pk).update(options=space.options)
    if new.encrypted and len(new.encrypted) > limits.LOGIN_BYTES:
        unread = [*unread, "the cookies and storage, which are too large"]
    elif new.encrypted:
        cause = Cause.SIGN_IN if merged.signed_in else Cause.RUN
        number = store(profile, merged.login, new.encrypted, parts, cause=cause, person=person, space_id=space.id)
    if number != space.profile_version:
        audit("profile.saved", person, space, quiet=not person, profile=profile.name, version=number)
        login_checks.note_sign_in(profile, merged.signed_in)
    Space.objects.filter(pk=space.pk).update(login_revision=run.revision, profile_version=number)
    if merged.signed_out:
        login_checks.check_soon(profile, merged.signed_out, since=space.created_at)
    note_failure(profile, space, f"Could not save {', or '.join(unread)}." if unread else "")


def save_check(*, check: LoginCheck, run: Run, parts: dict[str, bytes]) -> None:
    """A check is a visit like any other, and the site may have renewed its token."""
    while (
        (new := draft(check.profile_id, run, parts, 0)) and new.encrypted and len(new.encrypted) <= limits.LOGIN_BYTES
    ):
        with transaction.atomic():
            profile = lock_profile(check.profile_id)
            if profile is None or not profile.saved_at or not profile.checks.filter(pk=check.pk).exists():
                return
            if (profile.version, profile.saved_at) == new.made_from:
                store(profile, new.merged.login, new.encrypted, parts, cause=Cause.CHECK)
                return


def note_last_save(*, space_id: str, host: str) -> None:
    """An ended space has been saved for the last time, or its browser is beyond reach for good."""
    saving_spaces().filter(pk=space_id, host=host).exclude(state=State.OPEN).update(keeps_login=False)


def note_failure(profile: Profile, space: Space, failure: str) -> None:
    """Say what a save lacked on the profile's card and, once, in the space's conversation."""
    Profile.objects.filter(pk=profile.pk).update(save_failure=failure[:500])
    said = space.conversation.audit.filter(action="profile.save_failed", space=space)
    if failure and not said.filter(detail__why=failure).exists():
        audit("profile.save_failed", None, space, profile=profile.name, why=failure)


@transaction.atomic
def record_failure(*, space: Space, why: str) -> None:
    if profile := lock_profile(space.profile_id or "", space.conversation_id):
        note_failure(profile, space, why)
