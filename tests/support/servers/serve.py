"""The real `handover` command, with the few things changed that a test asks for by environment variables.
Its host's process is this module too, with no arguments.

TEST_CLOCK      the file of a `Clock` to follow
TEST_HOST=fake  run spaces on `FakeHost`, with no browsers
TEST_NO_REREAD  waiters never read again by themselves, so only a hint can wake them
TEST_BREAK      the dotted name of a function that is to raise an error, and after an = which one

A name that ends in .example is never found, and no name server is asked about it. intranet.test is this machine.
"""

import builtins
import os
import socket
import sys
from unittest import mock

from handover.lib.tuning import collect_rarely
from tests.support.servers.clock import Clock


def look_up(host, *args, real=socket.getaddrinfo, **options):
    if str(host).endswith(".example"):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
    return real("127.0.0.1" if host == "intranet.test" else host, *args, **options)


def hash_passwords_quickly():
    """Django's million rounds take a third of a second for each sign-in."""
    mock.patch("django.contrib.auth.hashers.PBKDF2PasswordHasher.iterations", 1000).start()


def break_as_asked():
    if broken := os.environ.get("TEST_BREAK"):
        name, _, error = broken.partition("=")
        mock.patch(name, side_effect=getattr(builtins, error or "RuntimeError")("broken by a test")).start()


def run_host():
    from egosite.serving import host_process
    from tests.support.servers.fake_host import FakeHost

    break_as_asked()
    if os.environ.get("TEST_HOST") == "fake":
        host_process.main(FakeHost)
    else:
        host_process.main()


def run_command():
    import django

    from egosite.cli import main

    django.setup()
    mock.patch("egosite.serving.own_host.MODULE", __spec__.name).start()
    if os.environ.get("TEST_NO_REREAD"):
        mock.patch.multiple("handover.infra.events", SOONEST_REREAD=3600, LATEST_REREAD=3600).start()
    hash_passwords_quickly()
    break_as_asked()
    main()


if __name__ == "__main__":
    socket.getaddrinfo = look_up
    collect_rarely()
    Clock(os.environ["TEST_CLOCK"]).install()
    run_command() if sys.argv[1:] else run_host()
