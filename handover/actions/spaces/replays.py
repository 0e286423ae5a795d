"""Storing an agent's steps, and noting who looks at them."""

import secrets
from datetime import UTC, datetime, timedelta

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from handover import rights
from handover.actions.base import audit
from handover.actions.spaces.files import require_room
from handover.infra import encryption, events
from handover.lib.disk_reserve import ReserveError
from handover.models import Agent, AuditEntry, Replay, ReplayPicture, Space, Step, Task, User
from handover.protocol import limits
from handover.protocol.replay import RecordedStep

# Further steps and pictures that are fetched this soon after a viewing belong to it.
ONE_VIEWING = timedelta(minutes=30)


def record_steps(*, task: Task, space: Space | None, steps: list[RecordedStep], pictures: dict[str, bytes]) -> None:
    if not task.agent.replay:
        return
    replay, is_new = Replay.objects.get_or_create(
        task=task, defaults={"encrypted_key": encryption.new_encrypted_file_key()}
    )
    # The files are written before the transaction, so that a slow file store holds no lock.
    unused = store_pictures(replay, pictures)
    try:
        with transaction.atomic():
            replay = Replay.objects.select_for_update(no_key=True).get(pk=task.pk)
            kept = add_steps(replay, space, steps, {key: (name, len(pictures[key])) for key, name in unused.items()})
            replay.save(update_fields=["step_count", "picture_bytes", "lacks_steps", "lacks_pictures"])
        unused = {key: name for key, name in unused.items() if name not in kept}
    finally:
        for name in unused.values():
            default_storage.delete(name)
    if is_new:
        events.publish(task.conversation_id)


def store_pictures(replay: Replay, pictures: dict[str, bytes]) -> dict[str, str]:
    """Write those that are new. Returns their names in the file store, by their keys."""
    if replay.lacks_pictures or replay.lacks_steps:
        return {}
    new = pictures.keys() - set(replay.pictures.filter(key__in=pictures).values_list("key", flat=True))
    try:
        if new:
            require_room(sum(len(pictures[key]) for key in new))
    except ReserveError:
        Replay.objects.filter(pk=replay.pk).update(lacks_pictures=True)
        return {}
    return {
        key: default_storage.save(
            f"replays/{replay.task_id}/{secrets.token_hex(10)}",
            ContentFile(encryption.encrypt_file(replay.key, pictures[key])),
        )
        for key in new
    }


def add_steps(
    replay: Replay, space: Space | None, steps: list[RecordedStep], files: dict[str, tuple[str, int]]
) -> set[str]:
    """`files` are the new pictures' names and sizes. Returns the names of those that a step now uses."""
    by_id = {f"{Step.prefix}_{step.key}": step for step in steps}
    stored = set(Step.objects.filter(pk__in=by_id).values_list("pk", flat=True))
    pictures = {each.key: each for each in replay.pictures.filter(key__in={step.picture for step in steps})}
    rows = []
    for id, step in by_id.items():
        replay.lacks_steps |= id not in stored and replay.step_count >= limits.REPLAY_STEPS
        if id in stored or replay.lacks_steps:
            continue
        if step.picture in files and step.picture not in pictures:
            name, size = files[step.picture]
            replay.lacks_pictures |= replay.picture_bytes + size > limits.REPLAY_BYTES
            if not replay.lacks_pictures:
                pictures[step.picture] = ReplayPicture.objects.create(replay=replay, key=step.picture, content=name)
                replay.picture_bytes += size
        replay.step_count += 1
        row = Step(id=id, replay=replay, number=replay.step_count, space=space, tool=step.tool, status=step.status)
        row.created_at, row.url = datetime.fromtimestamp(step.at, UTC), step.url
        row.element = step.element and {key: storable(text) for key, text in step.element.items()}
        row.picture, row.mark = pictures.get(step.picture), step.mark
        rows.append(row)
    Step.objects.bulk_create(rows)
    return {picture.content for picture in pictures.values()}


def storable(text: str) -> str:
    """A page's text may hold a NUL or half of a surrogate pair, which PostgreSQL refuses."""
    return text.encode(errors="replace").decode().replace("\0", "")


def view(*, viewer: User | Agent, task: Task, action: str = "replay.viewed", continues: bool = False) -> None:
    """Let somebody see a task's replay, and audit that. A request that `continues` a recent viewing adds no entry."""
    rights.require_may_replay(viewer, task)
    own = AuditEntry.objects.filter(
        task=task, action=action, **{"person" if isinstance(viewer, User) else "agent": viewer}
    )
    if not (continues and own.filter(created_at__gt=timezone.now() - ONE_VIEWING).exists()):
        audit(action, viewer, task, quiet=True)
