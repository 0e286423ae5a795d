"""The loopback ports that a host opens serve no other user of its machine."""

import os
import socket
import subprocess

import psutil
import pytest

from handover.lib import local_peers
from tests.support.servers.engines import NOT_ROOT

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="Only root can act as another user.")


def ask(port, target, **user):
    """The status line of the reply, if there is one."""
    request = f"GET {target} HTTP/1.1\r\nHost: localhost\r\n\r\n"
    command = ["socat", "-,ignoreeof", f"TCP:127.0.0.1:{port}"]
    return subprocess.run(command, input=request.encode(), capture_output=True, timeout=30, **user).stdout[:12]


@pytest.mark.headless
def test_no_port_of_a_headless_host_answers_another_user(server, space, site):
    server.next_browser()  # Those of earlier tests would close their ports in the meantime.
    ports = [each.laddr.port for each in server.host.net_connections("tcp") if each.status == psutil.CONN_LISTEN]
    assert len(ports) >= 3  # The space's proxy, Playwright's way in, and the practice portal.
    url = site.serve("Only for the space")
    assert [ask(port, url, **NOT_ROOT) for port in ports] == [b""] * len(ports)
    assert site.requests_to(url) == []
    assert all(ask(port, url).startswith(b"HTTP/1.") for port in ports)
    assert site.requests_to(url)  # It has gone through each space's proxy.


@pytest.mark.parametrize("is_own", [local_peers.is_own, local_peers.is_held_by_own_process])
@pytest.mark.parametrize("address", ["TCP4:127.0.0.1", "TCP6:[::ffff:127.0.0.1]"])
def test_a_connection_is_known_by_its_owner_and_one_that_was_left_has_none(is_own, address):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(30)
        command = ["socat", "-u", "-", f"{address}:{listener.getsockname()[1]}"]
        for user, expected in (({}, True), (NOT_ROOT, False)):
            with subprocess.Popen(command, stdin=subprocess.PIPE, **user) as client, listener.accept()[0] as accepted:
                assert is_own(accepted) is expected
                client.communicate(b"A request that needs no answer")
                assert not is_own(accepted)  # The kernel says that root owns a closed socket.
