import asyncio
import ssl
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from egosite.serving import host_process
from egosite.serving.processes import alone_in_the_data_folder, listen
from egosite.serving.services import host_config
from handover.host.egress.rules import authority
from handover.host.rpc.server import HostServer
from handover.host.runtimes.chromium import LaunchError


class Command(BaseCommand):
    help = "Run spaces for web processes on other machines. It needs HANDOVER_HOST_TOKEN, and no database."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8100, help="0 takes any free port.")
        parser.add_argument("--certificate", help="A PEM file with a private key and its chain, to serve wss://.")

    def handle(self, *args: Any, host: str, port: int, certificate: str | None, **options: Any) -> None:
        if not settings.HOST_TOKEN:
            raise CommandError("Set HANDOVER_HOST_TOKEN, to the same value as in the web processes.")
        tls = None
        if certificate:
            tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            try:
                tls.load_cert_chain(certificate)
            except OSError as error:
                raise CommandError(f"{certificate} is not a PEM file with a key and a certificate: {error}") from None
        with alone_in_the_data_folder():
            port = (listener := listen(host, port)).getsockname()[1]
            server = HostServer(host_config(port), settings.HOST_TOKEN)
            url = f"{'wss' if tls else 'ws'}://{authority(host, port)}"
            try:
                asyncio.run(host_process.run(server, listener, lambda: self.announce(server, url), tls=tls))
            except LaunchError as error:
                raise CommandError(f"No browser can run: {error}.") from None

    def announce(self, server: HostServer, url: str) -> None:
        if server.host.why_no_box:
            self.stdout.write(f"Spaces run headless, because {server.host.why_no_box}.")
        self.stdout.write(f"The host is running at {url}")
        self.stdout.flush()
