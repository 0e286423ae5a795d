import contextlib
import os
import signal
import socket
import sys
import time
from argparse import ArgumentParser
from typing import IO, Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.db import connection

from egosite.management import served_address
from egosite.serving.own_host import HostStartError
from egosite.serving.processes import RESTART_SIGNAL, alone_in_the_data_folder, listen
from egosite.serving.services import Services
from handover.host.egress.rules import authority
from handover.lib import lock_files
from handover.lib.tuning import tune
from handover.models import User
from handover.web.teams.accounts import setup_path

EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}
# A restart passes its listening socket on, so that requests wait for the new version and are not refused.
INHERITED_LISTENER = "HANDOVER_INHERITED_LISTENER"


class Command(BaseCommand):
    help = "Serve the pages, the API and the browsers on one port."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=served_address.DEFAULT_PORT, help="0 takes any free port.")

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        from egosite.asgi import application
        from egosite.serving.server import Server, loop  # Importing this installs Twisted's reactor.

        with exclusive_use() as lock:
            inherited = os.environ.pop(INHERITED_LISTENER, "")
            listener = socket.socket(fileno=int(inherited)) if inherited else listen(host, port)
            port = listener.getsockname()[1]
            local_url = publish_address(host, port)
            services = Services(port=port, local_url=local_url)
            try:
                loop.run_until_complete(services.start())
            except HostStartError as error:
                raise CommandError(error) from None
            tune()

            def on_ready() -> None:
                if lock:
                    lock_files.sign(lock, pid=os.getpid(), ready_at=time.time())
                self.announce(local_url, services.why_no_box)

            (server := Server(application, listener, services, on_ready)).run()
        if server.is_restarting:
            signal.signal(RESTART_SIGNAL, signal.SIG_IGN)
            listener.set_inheritable(True)
            os.execve(sys.executable, sys.orig_argv, os.environ | {INHERITED_LISTENER: str(listener.fileno())})

    def announce(self, local_url: str, why_no_box: str) -> None:
        lines = []
        if why_no_box:
            lines.append(f"Spaces run headless, without a sandbox of their own, because {why_no_box}.")
        if settings.WORKER_MODEL:
            lines.append(
                f"The agent Assistant does tasks with {settings.WORKER_MODEL}. HANDOVER_WORKER_MODEL changes that."
            )
        if local_url != settings.PUBLIC_URL:
            lines.append(f"Handover is listening on {local_url}")
        lines.append(f"Handover is running at {settings.PUBLIC_URL}")
        if not User.objects.exists():
            lines.append(f"Create the first admin: {settings.PUBLIC_URL}{setup_path()}")
        self.stdout.write("\n".join(lines))
        self.stdout.flush()


def exclusive_use() -> contextlib.AbstractContextManager[IO[str] | None]:
    """Refuse to start beside another server, unless both use PostgreSQL, Redis and separate hosts."""
    if connection.vendor != "postgresql":
        return alone_in_the_data_folder()
    one_of_several = settings.SEVERAL_WEB_PROCESSES
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT pg_try_advisory_lock{'_shared' if one_of_several else ''}(hashtext('handover serve'))")
        if not cursor.fetchone()[0]:
            raise CommandError(
                "Another server is already using this database. Each needs HANDOVER_HOSTS and REDIS_URL."
            )
    return contextlib.nullcontext() if one_of_several else alone_in_the_data_folder()


def publish_address(host: str, port: int) -> str:
    """Settle the public URL and the accepted host names, and return the URL by which this machine reaches us."""
    local = authority(EVERY_ADDRESS.get(host, host), port)
    settings.ALLOWED_HOSTS.append(local.rpartition(":")[0])
    if not settings.PUBLIC_URL:
        settings.PUBLIC_URL = f"http://{local}"
        served_address.note(settings.PUBLIC_URL)
        if host in EVERY_ADDRESS:
            # With no public URL, we cannot know by which name others reach this machine.
            settings.ALLOWED_HOSTS.append("*")
    return f"http://{local}"
