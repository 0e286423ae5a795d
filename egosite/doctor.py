"""The checks of `handover doctor`. Each returns what it found, or raises what is wrong and how to mend it."""

import asyncio
import dataclasses
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from django.conf import settings
from django.core import mail
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection
from django.db.models import Model

from egosite import schema
from egosite.serving.services import host_config
from handover import selectors
from handover.actions.upkeep import recovery
from handover.host.browser import launch
from handover.host.playwright.driver import Driver
from handover.host.rpc.client import RemoteHost
from handover.host.runtimes import chromium
from handover.host.runtimes.base import Runtime
from handover.host.runtimes.box import Box
from handover.host.runtimes.desktop import Desktop
from handover.host.runtimes.headless import Headless
from handover.infra import encryption, folder_keys, vaults
from handover.lib.background import BackgroundTasks
from handover.lib.child_processes import PATH
from handover.models import LockedKeys, Profile, RecoveryKey, Team
from handover.protocol.errors import Problem
from handover.spaces.reports import Reports

NOT_MIGRATED = "not checked until `handover serve` or `handover restart` has migrated the database"
LOW_DISK = 1 << 30
FONTS = {"en": "fonts-liberation", "zh-cn": "fonts-noto-cjk", "und-zsye": "fonts-noto-color-emoji"}


@dataclasses.dataclass
class Check:
    name: str
    run: Callable[[], str]
    fix: str
    essential: bool = True


def checks() -> list[Check]:
    found = [
        Check("User", user, "Run Handover as a user of its own.", essential=False),
        Check("Address", address, "Serve it behind a TLS proxy, and set HANDOVER_PUBLIC_URL.", essential=False),
        Check("Private hosts", private_hosts, "Correct HANDOVER_ALLOW_PRIVATE.", essential=False),
        Check("Disk", disk, "Free some space, or set HANDOVER_DATA_DIR.", essential=False),
        Check("Database", database, "Check DATABASE_URL, and that the database is running."),
        Check("Saved logins", once_migrated(saved_logins), "Check HANDOVER_PROFILE_KEYS."),
        Check("Restored secrets", restored_secrets, "Run `handover recoverykey --unlock`, or `--leave-locked`."),
        Check(
            "Recovery key",
            once_migrated(recovery_key),
            "Run `handover recoverykey`, and keep what it shows.",
            essential=False,
        ),
        Check("Files", files, "Check HANDOVER_FILES, and that this user may write there."),
        Check("Email", email, "Set HANDOVER_SMTP_URL to a mail server that is running.", settings.SENDS_EMAIL),
    ]
    if settings.OIDC_TEAM:
        found.append(Check("Joining", joining, "Set HANDOVER_OIDC_TEAM_DOMAINS, such as example.com,example.org."))
    for name in settings.VAULTS:
        found.append(Check(f"Vault {name}", partial(vault, name), "Install its program, or correct HANDOVER_VAULTS."))
    if settings.REDIS_URL:
        found.append(Check("Redis", redis, "Check REDIS_URL, and that Redis is running."))
    if settings.HOSTS:
        fix = "Start `handover host` there, with the same HANDOVER_HOST_TOKEN."
        return found + [Check(url, lambda url=url: asyncio.run(host(url)), fix) for url in settings.HOSTS]  # type: ignore[misc]
    box = "Install bubblewrap, tigervnc-standalone-server, openbox and socat, and allow user namespaces."
    return [
        *found,
        Check(
            "Chromium",
            browser,
            "Install Chromium, or set HANDOVER_CHROMIUM. It needs user namespaces, or chromium-sandbox.",
        ),
        Check("Box", lambda: asyncio.run(starts(Box)), box, settings.RUNTIME == "box"),
        Check("Desktop", desktop, "It needs the box, and xterm, tint2 and x11-xkb-utils.", essential=False),
        Check("Sound", sound, "Install pulseaudio, or nobody can hear an audio challenge.", essential=False),
        Check("Fonts", fonts, "Install fontconfig and those, or pages show empty boxes for letters.", essential=False),
    ]


def user() -> str:
    if os.geteuid() == 0:
        raise RuntimeError("This is root, so Chromium's own sandbox is off")
    return "not root"


def address() -> str:
    if not settings.PUBLIC_URL.startswith("https:"):
        raise RuntimeError("It is not https, so only use it from this machine")
    return settings.PUBLIC_URL


def private_hosts() -> str:
    return ", ".join(settings.ALLOW_PRIVATE) or "none may be reached"


def disk() -> str:
    if (free := shutil.disk_usage(settings.DATA_DIR).free) < LOW_DISK:
        raise RuntimeError(f"Only {free >> 20} MiB are free")
    return f"{free >> 30} GiB free in {settings.DATA_DIR}"


def database() -> str:
    return f"{connection.display_name}, {len(connection.introspection.table_names())} tables"


def has_table(model: type[Model]) -> bool:
    return model._meta.db_table in connection.introspection.table_names()


def once_migrated(check: Callable[[], str]) -> Callable[[], str]:
    """The doctor migrates nothing, and the models cannot read an earlier release's tables."""
    return lambda: NOT_MIGRATED if has_table(Profile) and schema.is_behind() else check()


def saved_logins() -> str:
    encryption.cipher()
    saved = Profile.objects.exclude(encrypted=b"") if has_table(Profile) else []
    return f"the key opens all {sum(bool(encryption.decrypt_json(each.encrypted, each.name)) for each in saved)}"


def restored_secrets() -> str:
    if has_table(LockedKeys) and (locked := recovery.awaited().first()):
        raise RuntimeError(f"They are locked until the recovery key named {locked} is given")
    return "no recovery key is awaited"


def recovery_key() -> str:
    if not folder_keys.read():
        return "none is needed, since a backup has no keys from the environment"
    if not has_table(RecoveryKey) or recovery.is_unkept():
        raise RuntimeError("Nobody has kept it, and without it no backup gives back saved logins or passwords")
    return f"somebody has kept the one named {RecoveryKey.objects.get()}"


def files() -> str:
    default_storage.delete(default_storage.save("doctor", ContentFile(b"ok")))
    return "can be written"


def email() -> str:
    if not settings.SENDS_EMAIL:
        raise RuntimeError("None is sent")
    with mail.get_connection():
        return "the mail server answers"


def joining() -> str:
    if not settings.OIDC_TEAM_DOMAINS:
        raise RuntimeError(f"Nobody can join {settings.OIDC_TEAM} without an invitation")
    return f"people at {', '.join(settings.OIDC_TEAM_DOMAINS)} may join {settings.OIDC_TEAM}"


def vault(name: str) -> str:
    """The command is not run, since it would need a reference."""
    found = settings.VAULTS[name]
    if not (program := shutil.which(found.command[0], path=vaults.environment_of(found).get("PATH", PATH))):
        raise RuntimeError(f"There is no program {found.command[0]} that this user may run")
    known = set(map(selectors.folded, Team.objects.values_list("name", flat=True) if has_table(Team) else []))
    teams = [each if selectors.folded(each) in known else f"{each} (no such team yet)" for each in found.teams]
    return f"{program}, for {', '.join(teams)}"


def redis() -> str:
    from redis import Redis

    Redis.from_url(settings.REDIS_URL, socket_timeout=5).ping()
    return "answers"


async def host(url: str) -> str:
    remote, background = RemoteHost(url, settings.HOST_TOKEN, web_port=0, ca_file=settings.CA_FILE), BackgroundTasks()
    background.start(remote.keep_linked(Reports(url), background))
    try:
        status = await remote.status()
    except Problem:
        raise RuntimeError(remote.trouble or "No answer") from None
    finally:
        await background.stop()
    return f"{len(status['spaces'])} of {status['capacity']} spaces"


async def starts(runtime: type[Runtime]) -> str:
    with tempfile.TemporaryDirectory(dir=settings.DATA_DIR) as folder:
        config = dataclasses.replace(host_config(0), folder=Path(folder))
        await (driver := Driver(config.own_ports)).start()
        try:
            await (await launch(runtime, config, driver)).close()
        finally:
            await driver.stop()
    return "starts"


def browser() -> str:
    return f"{chromium.find(settings.CHROMIUM)} {asyncio.run(starts(Headless))}"


def desktop() -> str:
    Desktop.check()
    return asyncio.run(starts(Desktop))


def sound() -> str:
    if settings.AUDIO and not shutil.which("pulseaudio", path=PATH):
        raise RuntimeError("Spaces are silent")
    return "on" if settings.AUDIO else "HANDOVER_AUDIO is off"


def fonts() -> str:
    if missing := [
        package for language, package in FONTS.items() if not subprocess.check_output(["fc-list", f":lang={language}"])
    ]:
        raise RuntimeError(f"Missing: {', '.join(missing)}")
    return "Latin, CJK and emoji"
