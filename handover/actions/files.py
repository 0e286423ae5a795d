"""A space's files."""

import hashlib
import re
import unicodedata
from pathlib import PurePosixPath

from django.core.files import File as Content
from django.core.files.storage import default_storage
from django.db.models import Count, Sum

from handover import limits
from handover.actions import moves
from handover.actions.base import Actor, audit, changing_space
from handover.errors import Problem
from handover.host.interface import MAX_FILE_BYTES
from handover.models import Agent, File, Space, User

NAME_BYTES = 200


def safe_name(name: str) -> str:
    """The last part of a path, without the characters that hide or reorder text, short enough for any disk."""
    name = re.split(r"[/\\]", unicodedata.normalize("NFC", name))[-1]
    name = "".join(c for c in name if unicodedata.category(c) not in ("Cc", "Cf", "Cs")).strip()
    if len(name.encode()) > NAME_BYTES:
        suffix = PurePosixPath(name).suffix[:10]
        name = name.encode()[: NAME_BYTES - len(suffix.encode())].decode(errors="ignore") + suffix
    return name if name.strip(".") else "file"


def sha256_of(content: Content) -> str:
    digest = hashlib.sha256()
    for chunk in content.chunks():
        digest.update(chunk)
    return digest.hexdigest()


def upload(*, actor: Agent | User, space: Space, content: Content) -> File:
    """Only whoever drives a space may give it a file."""
    return add(space, content, actor, File.Source.AGENT if isinstance(actor, Agent) else File.Source.PERSON)


def record_download(*, space_id: str, holder_id: int | None, content: Content) -> File:
    space = Space.objects.get(pk=space_id)
    return add(space, content, User.objects.filter(pk=holder_id or 0).first() or space.agent, File.Source.DOWNLOAD)


def add(space: Space, content: Content, actor: Actor, source: str) -> File:
    file = File(id=File.new_id(), space=space, name=safe_name(content.name or ""), size=content.size, source=source)
    file.added_by = actor if isinstance(actor, User) else None
    check(space, file)
    file.sha256 = sha256_of(content)
    # Written before the transaction, so that a large file holds no lock.
    stored = file.content = default_storage.save(f"{space.id}/{file.id}", content)
    try:
        with changing_space(space) as space:
            check(space, file)
            file.save(force_insert=True)
            audit(f"file.{source}", actor, space, name=file.name, sha256=file.sha256)
    except BaseException:
        default_storage.delete(stored)
        raise
    return file


def check(space: Space, file: File) -> None:
    if file.source == File.Source.AGENT:
        moves.require_agent_control(space)
    if file.source == File.Source.PERSON and space.holder_id != file.added_by_id:
        raise Problem("forbidden", "Take control before you give the page a file.")
    if file.size > MAX_FILE_BYTES:
        raise Problem("too_large", f"A file may have {MAX_FILE_BYTES >> 20} MiB.")
    used = space.files.aggregate(count=Count("pk"), size=Sum("size", default=0))
    if used["count"] >= limits.SPACE_FILES or used["size"] + file.size > limits.SPACE_FILE_BYTES:
        most = f"{limits.SPACE_FILES} files and {limits.SPACE_FILE_BYTES >> 20} MiB"
        raise Problem("too_large", f"A space may have {most} in all.")
