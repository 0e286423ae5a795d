"""The host that `serve` runs on its own machine, as a process that outlives it.

The process holds `host.lock` and listens on `host.sock`, both in the data folder. A new `serve` adopts the one that it
finds there. With nobody linked for HANDOVER_HOST_GRACE, it ends its spaces and itself.
"""

import asyncio
import contextlib
import dataclasses
import json
import logging
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

from django.conf import settings
from django.utils.crypto import salted_hmac

from handover.actions.logins.login_versions import saving_spaces
from handover.host.rpc.client import RemoteHost
from handover.host.rpc.wire import ON_ONE_MACHINE, mismatch
from handover.infra.db import db
from handover.lib import lock_files
from handover.protocol.host import PROTOCOL_VERSION, Config, HostStatus

logger = logging.getLogger("handover.host")

MODULE = "egosite.serving.host_process"
STOP_SECONDS, PAUSE_AFTER_FAILURE = 40, 5


class HostStartError(OSError):
    pass


class OwnHost(RemoteHost):
    def __init__(self, config: Config, web_port: int) -> None:
        self._config, self._lock_path = config, settings.DATA_DIR / "host.lock"
        self._token = salted_hmac("own host", "", algorithm="sha256").hexdigest()
        super().__init__("ws://localhost", self._token, web_port=web_port)
        # A socket's path may have only about 100 bytes, so on Linux the folder is reached through a descriptor.
        folder = f"/proc/self/fd/{os.open(settings.DATA_DIR, os.O_PATH)}" if sys.platform == "linux" else ""
        self._socket_path = Path(folder or settings.DATA_DIR, "host.sock")
        self._options |= ON_ONE_MACHINE | {"unix": True, "path": str(self._socket_path)}
        self._opening["public_url"] = config.public_url
        self._hosts_ports: set[int] = set()
        self._starting: asyncio.Task[None] | None = None
        self._child: subprocess.Popen[bytes] | None = None

    async def start(self, *, has_spaces: bool) -> bool:
        """Returns whether it adopted a running one. One with no spaces is replaced, so that it is upgraded too."""
        if (running := lock_files.holder(self._lock_path)) is not None:
            why_not = mismatch(host=running.get("protocol"))
            if not why_not and running["settings"] != self._fingerprint():
                why_not = "The settings for browsers, or the secret key, have changed"
            # A space that has ended may still have the last changes to its login in there.
            if not why_not and (has_spaces or await db(saving_spaces().exists)):
                return True
            if has_spaces:
                logger.warning("The open spaces cannot be kept, and their host is replaced. %s.", why_not)
            await self.stop()
        await asyncio.to_thread(self._spawn)
        return False

    async def stop(self) -> None:
        if self._starting:
            await asyncio.wait([self._starting])
        for number in (signal.SIGTERM, signal.SIGKILL):
            with contextlib.suppress(TimeoutError, ProcessLookupError):
                if running := lock_files.holder(self._lock_path):
                    os.kill(running["pid"], number)
                async with asyncio.timeout(STOP_SECONDS):
                    while lock_files.holder(self._lock_path) is not None:
                        await asyncio.sleep(0.02)
        self._socket_path.unlink(missing_ok=True)

    async def until_linked(self) -> None:
        await self._linked.wait()

    async def status(self) -> HostStatus:
        """`fetch` and webhooks go out from the web process, and must keep away from the host's ports too."""
        status = await self._send("status", {})
        self._config.own_ports -= self._hosts_ports
        self._hosts_ports = set(status["own_ports"])
        self._config.own_ports |= self._hosts_ports
        return status

    async def _before_linking(self) -> None:
        if lock_files.holder(self._lock_path) is None:
            logger.warning("The host's process has ended, and is started again.")
            self._starting = asyncio.create_task(asyncio.to_thread(self._spawn))
            try:
                await asyncio.shield(self._starting)
            except HostStartError:
                await asyncio.sleep(PAUSE_AFTER_FAILURE)
                raise

    def _fingerprint(self) -> str:
        """The address is left out, because it is told with each link."""
        config = dataclasses.replace(self._config, public_url="", own_ports=set(), folder=self._config.folder.resolve())
        return salted_hmac("own host", repr(config), algorithm="sha256").hexdigest()

    def _spawn(self) -> None:
        if self._child:
            self._child.wait()
        with lock_files.take(self._lock_path) as lock, socket.socket(socket.AF_UNIX) as listener:
            self._socket_path.unlink(missing_ok=True)
            listener.bind(str(self._socket_path))
            listener.listen()
            self._child = child = subprocess.Popen(
                [sys.executable, "-P", "-m", MODULE],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                pass_fds=[lock.fileno(), listener.fileno()],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                start_new_session=True,  # Ctrl-C is for the web process, which saves the logins before it ends this.
            )
            lock_files.sign(lock, pid=child.pid, protocol=PROTOCOL_VERSION, settings=self._fingerprint())
            given = {"token": self._token, "listener": listener.fileno(), "grace": settings.HOST_GRACE}
        assert child.stdin and child.stdout
        config = dataclasses.asdict(self._config)
        config |= {"folder": str(self._config.folder), "own_ports": [self._opening["port"]]}
        with child.stdin:
            child.stdin.write(json.dumps(given | {"config": config, "logging": settings.LOGGING}).encode())
        with child.stdout:
            if (answer := child.stdout.read().decode().strip()) != "ready":
                raise HostStartError(answer or "The host's process ended as it started. Its error is above.")
