"""A backup is one tar file: the database in its engine's own form, the files, and the data folder's keys.

The keys are wrapped, so that only the recovery key opens them (`actions/upkeep/recovery.py`).
"""

import contextlib
import io
import json
import os
import shutil
import sqlite3
import subprocess
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.contrib.sessions.models import Session
from django.core.files import File as Content
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.db import connection

from handover.actions.spaces.files import sha256_of
from handover.actions.upkeep import recovery
from handover.actions.upkeep.keys import has_the_key
from handover.infra import encryption, folder_keys
from handover.models import File, LockedKeys, RecoveryKey, ReplayPicture, Team
from handover.models.upkeep.recovery import name_of

FORMAT = 2
WRAPPED_KEYS = "keys"
# A session's id would let whoever has the backup in to the running server. The other may hold the recovery key.
LEFT_OUT = (Session._meta.db_table, RecoveryKey._meta.db_table)


@dataclass
class Written:
    lacking: list[str]  # what could not be found
    key: RecoveryKey | None  # None if the data folder has no keys


def write(output: IO[bytes]) -> Written:
    """The server may be running.

    Files and keys are taken before and after the database, in case one comes or goes meanwhile.
    """
    if not Team.objects.exists():
        raise CommandError(f"There is nothing to back up in {settings.DATA_DIR}. Give this the server's settings.")
    missing = set()
    key = recovery.current(user=None) if folder_keys.read() else None
    about = {"format": FORMAT, "database": connection.vendor, "recovery_key": key.public_key if key else ""}
    with (
        tarfile.open(fileobj=output, mode="w|") as archive,
        tempfile.TemporaryDirectory(dir=settings.DATA_DIR) as scratch,
    ):

        def add(name: str, content: IO[bytes]) -> None:
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = content.seek(0, os.SEEK_END), 0o600
            content.seek(0)
            archive.addfile(entry, content)

        def add_files(names: set[str]) -> None:
            for name in sorted(names):
                try:
                    with default_storage.open(name) as content:
                        add(f"files/{name}", content)
                except FileNotFoundError:
                    missing.add(name)

        add("about.json", io.BytesIO(json.dumps(about).encode()))
        add_files(before := stored_names())
        earlier_keys = folder_keys.read().get(folder_keys.PROFILE, "")
        dump(copy := Path(scratch) / "database")
        add_files(stored_names() - before)
        if key:
            keys = folder_keys.read()
            if earlier_keys:
                keys[folder_keys.PROFILE] = folder_keys.joined(keys[folder_keys.PROFILE], earlier_keys)
            add(WRAPPED_KEYS, io.BytesIO(recovery.wrapped(key, keys)))
        with copy.open("rb") as content:
            add(copy.name, content)
    lacking = [f"{len(missing)} of the files"] if (missing := missing & stored_names()) else []
    if not (has_the_key() or LockedKeys.objects.exists()):  # Locked keys go along, in the database.
        lacking.append("the key to the saved logins")
    if key and not key.is_kept and not encryption.can_decrypt(key.encrypted):
        lacking.append("a recovery key that anybody has (`handover recoverykey --new` makes one)")
    return Written(lacking, key)


def stored_names() -> set[str]:
    return {name for table in (File, ReplayPicture) for name in table.objects.values_list("content", flat=True)}


def dump(path: Path) -> None:
    if connection.vendor == "postgresql":
        run("pg_dump", "--format=custom", f"--file={path}", *(f"--exclude-table-data={table}" for table in LEFT_OUT))
        return
    with connection.cursor() as cursor:
        cursor.execute("VACUUM INTO %s", [str(path)])
    with contextlib.closing(sqlite3.connect(path)) as copy:
        copy.executescript("PRAGMA secure_delete = ON;" + "".join(f"DELETE FROM {table};" for table in LEFT_OUT))


@dataclass
class Restored:
    damaged: list[str]  # the files whose content is missing or wrong
    locked: str  # the name of the recovery key, if the secrets need it and it was not given


def restore(source: IO[bytes], ask: Callable[[str], str | None]) -> Restored:
    """Into an empty database. `ask` is given the name of the recovery key, and returns the key if somebody has it."""
    if connection.introspection.table_names():
        raise CommandError("The database is not empty. Restore into a new data folder, or a new database.")
    public_key, typed, wrapped, has_database = "", None, b"", False
    is_new_folder = not folder_keys.is_in_use()
    try:
        with tarfile.open(fileobj=source, mode="r|") as archive:
            for name, content in entries(archive):
                if name == "about.json":
                    # This is the first entry, so a wrong key is refused before anything has been written.
                    public_key = checked_about(content).get("recovery_key", "")
                    if public_key and (typed := ask(name_of(public_key))) is not None:
                        recovery.require_one_of(typed, public_key)
                elif name == WRAPPED_KEYS and typed:
                    folder_keys.put_back(recovery.unwrapped(typed, content.read()), with_secret_key=is_new_folder)
                elif name == WRAPPED_KEYS:
                    wrapped = content.read()
                elif name in folder_keys.NAMES:  # Format 1 has them as they are.
                    folder_keys.put_back({name: content.read().decode().strip()}, with_secret_key=is_new_folder)
                elif name == "database":
                    restore_database(content.name)
                    has_database = True
                elif not default_storage.exists(stored := name.removeprefix("files/")):
                    default_storage.save(stored, Content(content))
    except (tarfile.TarError, ValueError, KeyError) as error:
        raise CommandError(f"This is not a whole backup: {error}") from None
    if not has_database:
        raise CommandError("This is not a whole backup: it has no database.")
    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    if typed:
        recovery.adopt(public_key=public_key)
    if is_locked := bool(wrapped) and (is_new_folder or not has_the_key()):
        LockedKeys.objects.create(public_key=public_key, wrapped=wrapped, with_secret_key=is_new_folder)
    return Restored(damaged_files(), name_of(public_key) if is_locked else "")


def entries(archive: tarfile.TarFile) -> Iterator[tuple[str, IO[bytes]]]:
    for number, entry in enumerate(archive):
        if (number == 0) != (entry.name == "about.json") or (content := archive.extractfile(entry)) is None:
            raise ValueError(f"it has {entry.name!r}")
        with tempfile.NamedTemporaryFile(dir=settings.DATA_DIR) as copy:
            shutil.copyfileobj(content, copy)
            copy.seek(0)
            yield entry.name, copy


def checked_about(content: IO[bytes]) -> dict[str, Any]:
    about = json.load(content)
    if about["format"] > FORMAT or about["database"] != connection.vendor:
        raise CommandError(
            f"This backup is of {about['database']}, in format {about['format']}. Restore it onto the same."
        )
    return about


def restore_database(path: str) -> None:
    if connection.vendor == "postgresql":
        run("pg_restore", "--no-owner", "--no-privileges", "--single-transaction", path)
    else:
        connection.ensure_connection()
        with contextlib.closing(sqlite3.connect(path)) as copy:
            copy.backup(connection.connection)


def damaged_files() -> list[str]:
    pictures = ReplayPicture.objects.values_list("content", flat=True).iterator()
    missing = [name for name in pictures if not default_storage.exists(name)]
    return [file.id for file in File.objects.iterator() if not is_whole(file)] + missing


def is_whole(file: File) -> bool:
    with contextlib.suppress(FileNotFoundError), file.content.open("rb") as content:
        return sha256_of(content) == file.sha256
    return False


def run(program: str, *args: str) -> None:
    """The password is passed in the environment, because other users can read a command line."""
    if not shutil.which(program):
        raise CommandError(f"{program} was not found. Install PostgreSQL's client programs.")
    database = connection.settings_dict
    given = {f"PG{name}": database[name] for name in ("HOST", "PORT", "USER", "PASSWORD")}
    given |= {f"PG{name.upper()}": value for name, value in database["OPTIONS"].items() if name.startswith("ssl")}
    environment = os.environ | {name: str(value) for name, value in given.items() if value}
    command = [program, f"--dbname={database['NAME']}", *args]
    if (result := subprocess.run(command, env=environment, capture_output=True, text=True, check=False)).returncode:
        raise CommandError(f"{program} failed: {result.stderr.strip()}")
