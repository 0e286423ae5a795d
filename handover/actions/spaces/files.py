"""A space's files."""

import hashlib
import re
import secrets
import unicodedata
from functools import partial
from pathlib import Path, PurePosixPath

from django.core.files import File as Content
from django.core.files.storage import FileSystemStorage, default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import Count, QuerySet, Sum
from django.utils.encoding import force_str

from handover.actions import transitions
from handover.actions.base import Actor, audit, lock_space
from handover.infra import events
from handover.infra.db import outage
from handover.lib import disk_reserve
from handover.lib.documents.decoding import codec_named
from handover.models import Agent, File, ReplayPicture, Space, User
from handover.protocol import limits
from handover.protocol.errors import Problem
from handover.protocol.host import NewFile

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
    source = File.Source.AGENT if isinstance(actor, Agent) else File.Source.PERSON
    file = File(id=File.new_id(), space=space, source=source, sealed=bool(space.hold.seal_epoch))
    if isinstance(content, UploadedFile):
        file.charset = codec_named(force_str(content.charset or "", errors="replace"))
    return add(file, content, actor)


def record_new_file(*, space: Space, holder_id: int | None, new: NewFile, content: Content) -> File:
    """Store a download or a workspace's file. If the host has reported it before, that one is returned."""
    source = File.Source.WORKSPACE if new.path else File.Source.DOWNLOAD
    file = File(id=f"{File.prefix}_{new.key}", space=space, source=source, path=new.path, sealed=new.sealed)
    file.charset = codec_named(new.charset)
    actor = User.objects.filter(pk=holder_id or 0).first() or space.agent
    return space.files.filter(pk=file.pk).first() or add(file, content, actor)


def remove_from_workspace(*, space: Space, path: str) -> None:
    with lock_space(space):
        discard(space.files.filter(path=path))
        events.publish(space.conversation_id)


def withdraw(*, file: File) -> None:
    """Remove an upload that its browser had no room for, so that sending it again does not leave two."""
    with lock_space(file.space) as space:
        discard(space.files.filter(pk=file.pk))
        events.publish(space.conversation_id)


def discard(files: QuerySet[File] | QuerySet[ReplayPicture]) -> None:
    for name in files.values_list("content", flat=True):
        transaction.on_commit(partial(default_storage.delete, name), robust=True)
    files.delete()


def require_room(size: int) -> None:
    """Raises ReserveError if the file store is a folder, and that many more bytes would reach its disk's reserve."""
    if isinstance(default_storage, FileSystemStorage):
        (folder := Path(default_storage.location)).mkdir(parents=True, exist_ok=True)
        disk_reserve.require_room(folder, size)


def add(file: File, content: Content, actor: Actor) -> File:
    space, file.name, file.size = file.space, safe_name(content.name or ""), content.size
    file.added_by = actor if isinstance(actor, User) else None
    check(space, file)
    file.sha256 = sha256_of(content)
    require_room(file.size)
    # Written before the transaction, so that a large file holds no lock. A host on this machine finds it by its id.
    stored = f"{space.id}/{file.id}-{secrets.token_hex(10)}"
    try:
        file.content = default_storage.save(stored, content)
        with lock_space(space) as space:
            if file.path:
                discard(space.files.filter(path=file.path))
            check(space, file)
            file.save(force_insert=True)
            audit(f"file.{file.source}", actor, space, name=file.name, sha256=file.sha256)
    except Exception as error:
        # If the connection broke during the commit, the row may have been saved after all. Then the content must stay.
        if not ((problem := outage(error)) and problem.code == "unavailable"):
            default_storage.delete(stored)
        raise
    return file


def check(space: Space, file: File) -> None:
    if file.source == File.Source.AGENT:
        transitions.require_agent_control(space)
    if file.source == File.Source.PERSON and space.holder_id != file.added_by_id:
        raise Problem("forbidden", "Take control before you give the page a file.")
    if file.source == File.Source.PERSON and file.sealed != bool(space.hold.seal_epoch):
        raise Problem("forbidden", "The page changed while the file was on its way. Choose it again.")
    if file.size > limits.FILE_BYTES:
        raise Problem("too_large", f"A file may have {limits.FILE_BYTES >> 20} MiB.")
    used = space.files.exclude(path=file.path or "/").aggregate(count=Count("pk"), size=Sum("size", default=0))
    if used["count"] >= limits.SPACE_FILES or used["size"] + file.size > limits.SPACE_FILE_BYTES:
        most = f"{limits.SPACE_FILES} files and {limits.SPACE_FILE_BYTES >> 20} MiB"
        raise Problem("too_large", f"A space may have {most} in all.")
