"""The real `handover` command, with the few things changed that a test asks for by environment variables.

TEST_CLOCK      the file of a `Clock` to follow
TEST_HOST=fake  run spaces on `FakeHost`, with no browsers
TEST_NO_REREAD  waiters never read again by themselves, so only a hint can wake them
TEST_BREAK      the dotted name of a function that is to raise an error, and after an = which one

A name that ends in .example is never found, and no name server is asked about it.
"""

import builtins
import gc
import os
import socket
from unittest import mock

import django

from egosite.cli import main
from tests.support.clock import Clock


def look_up(host, *args, real=socket.getaddrinfo, **options):
    if str(host).endswith(".example"):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
    return real(host, *args, **options)


if __name__ == "__main__":
    socket.getaddrinfo = look_up
    gc.set_threshold(100_000)
    Clock(os.environ["TEST_CLOCK"]).install()
    django.setup()
    if os.environ.get("TEST_HOST") == "fake":
        from egosite.management.commands.serve import Command
        from tests.support.fake_host import FakeHost

        Command.host_class = FakeHost
    if os.environ.get("TEST_NO_REREAD"):
        mock.patch.multiple("handover.infra.events", SOONEST_REREAD=3600, LATEST_REREAD=3600).start()
    if broken := os.environ.get("TEST_BREAK"):
        name, _, error = broken.partition("=")
        mock.patch(name, side_effect=getattr(builtins, error or "RuntimeError")("broken by a test")).start()
    main()
