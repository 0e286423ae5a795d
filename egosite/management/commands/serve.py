import contextlib
import fcntl
import gc
import resource
import socket
import sys
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from egosite.services import Services
from handover.host.egress.rules import authority
from handover.host.runtimes.chromium import LaunchError
from handover.hosting.keeper import keeper
from handover.models import User
from handover.web.accounts import setup_path

EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class Command(BaseCommand):
    help = "Serve the pages, the API and the browsers on one port."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000, help="0 takes any free port.")

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        from egosite.asgi import application
        from egosite.server import Server, loop  # Importing this installs Twisted's reactor.

        with (settings.DATA_DIR / "serve.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise CommandError(f"Another server is already using {settings.DATA_DIR}.") from None
            listener = listen(host, port)
            port = listener.getsockname()[1]
            local_url = publish_address(host, port)
            services = Services(port=port, local_url=local_url)
            try:
                loop.run_until_complete(services.start())
            except LaunchError as error:
                loop.run_until_complete(services.stop())
                raise CommandError(f"No browser can run: {error}.") from None
            tune()
            self.announce(local_url)
            Server(application, listener, services.stop).run()

    def announce(self, local_url: str) -> None:
        host = keeper.host
        if host.why_no_box:
            self.stdout.write(f"Spaces run headless, without a sandbox of their own, because {host.why_no_box}.")
        if local_url != settings.PUBLIC_URL:
            self.stdout.write(f"Handover is listening on {local_url}")
        self.stdout.write(f"Handover is running at {settings.PUBLIC_URL}")
        if not User.objects.exists():
            self.stdout.write(f"Create the first admin: {settings.PUBLIC_URL}{setup_path()}")
        self.stdout.flush()


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=4096)
    except (OSError, OverflowError) as error:
        raise CommandError(f"Cannot listen on {authority(host, port)}: {error}. Try another --port.") from None


def publish_address(host: str, port: int) -> str:
    """Settle the public URL and the accepted host names, and return the URL by which this machine reaches us."""
    local = authority(EVERY_ADDRESS.get(host, host), port)
    settings.ALLOWED_HOSTS.append(local.rpartition(":")[0])
    if not settings.PUBLIC_URL:
        settings.PUBLIC_URL = f"http://{local}"
        if host in EVERY_ADDRESS:
            settings.ALLOWED_HOSTS.append("*")  # Nothing says by which name others know this machine.
    return f"http://{local}"


def tune() -> None:
    # Each waiting agent holds a socket.
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (65536 if most < 0 else min(most, 65536), most))
    # A busy database thread would otherwise keep a key press waiting for 5 ms.
    sys.setswitchinterval(0.001)
    # What start-up made lives for good. Leaving it out of collections shortens their pauses.
    gc.collect()
    gc.freeze()
