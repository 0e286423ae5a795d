"""Hand-offs on one machine, while its web process, its host or both are killed, or it is restarted."""

import contextlib
from functools import partial

import pytest

from tests.support.cast import Cast
from tests.support.servers.faults import Run
from tests.support.servers.server import Server, handover
from tests.support.waiting import eventually


@pytest.fixture
def cast(server):
    with Cast(server, permissions=["script"]) as cast:
        yield cast


def test_nothing_is_lost_repeated_or_let_through(server, servers, cast, site):
    started = [server]

    @contextlib.contextmanager
    def killed_and_started(kill, chance):
        kill(servers.current)
        yield
        started.append(servers.restart())

    @contextlib.contextmanager
    def host(chance):
        (dead := servers.current.host).kill()
        yield
        eventually(lambda: servers.current.host not in (None, dead) and servers.current.browsers(), seconds=60)

    @contextlib.contextmanager
    def restart(chance):
        yield
        assert handover("restart").returncode == 0

    web, both = (partial(killed_and_started, kill) for kill in (Server.kill_web_process, Server.kill))
    (run := Run([server], cast, site)).go({"web": web, "host": host, "both": both, "restart": restart})
    run.check()
    assert not [each.log for each in started[1:] if "Traceback" in each.log or " ERROR " in each.log]
