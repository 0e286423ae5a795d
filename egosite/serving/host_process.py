"""A host's process, whether `handover host` or `serve` starts it. It needs no settings and no database."""

from handover.lib.tuning import collect_rarely, reuse_large_blocks, tune

if __name__ == "__main__":
    collect_rarely()

import asyncio
import contextlib
import gc
import json
import logging.config
import os
import signal
import socket
import ssl
import sys
from collections.abc import Callable
from pathlib import Path

from handover.demo.portal import Portal
from handover.host.local import LocalHost
from handover.host.rpc.server import HostServer, MakeHost
from handover.host.runtimes.chromium import LaunchError
from handover.lib.background import first_of
from handover.protocol.host import Config


async def run(
    server: HostServer,
    listener: socket.socket,
    on_ready: Callable[[], None],
    *,
    tls: ssl.SSLContext | None = None,
    grace: float | None = None,
) -> None:
    """Until a signal comes, or no web process has for `grace` seconds. Raises LaunchError if no browser can run."""
    stopping, config = asyncio.Event(), server.host.config
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    with Portal.running() as portal:
        config.portal_port = portal.server_port
        config.own_ports.add(portal.server_port)
        try:
            await server.start(listener, tls)
        except LaunchError:
            await server.host.stop()
            raise
        tune()
        reuse_large_blocks()
        on_ready()
        await first_of(stopping.wait(), *[server.until_alone_for(grace)] if grace else [])
        await server.stop()


def main(make_host: MakeHost = LocalHost) -> None:
    """`own_host.py` writes to standard input. Standard output says that it is ready, or why it is not."""
    given = json.load(sys.stdin)
    logging.config.dictConfig(given["logging"])
    own = {"folder": Path(given["config"]["folder"]), "own_ports": set(given["config"]["own_ports"])}
    server = HostServer(Config(**given["config"] | own), given["token"], make_host)

    def on_ready() -> None:
        with contextlib.suppress(BrokenPipeError):  # The web process has died, and the next may adopt this one.
            os.write(1, b"ready")
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)

    try:
        asyncio.run(run(server, socket.socket(fileno=given["listener"]), on_ready, grace=given["grace"]))
    except LaunchError as error:
        print(f"No browser can run: {error}.")
    gc.freeze()  # A last collection would only delay the exit.


if __name__ == "__main__":
    main()
