"""A web process and a host of different versions."""

import asyncio
import socket

from handover.host.rpc import server
from handover.host.rpc.client import RemoteHost
from handover.lib.background import BackgroundTasks
from handover.protocol.host import PROTOCOL_VERSION, Config
from tests.hosts.conftest import Unobserved, answers
from tests.support.servers.cluster import TOKEN
from tests.support.servers.fake_host import FakeHost


async def test_a_host_of_another_version_is_refused_in_plain_words(tmp_path, monkeypatch):
    monkeypatch.setattr(server, "PROTOCOL_VERSION", 99)
    listener, link = socket.create_server(("127.0.0.1", 0)), BackgroundTasks()
    host = RemoteHost(f"ws://127.0.0.1:{listener.getsockname()[1]}", TOKEN, web_port=1)
    await (running := server.HostServer(Config(tmp_path), TOKEN, FakeHost)).start(listener, None)
    link.start(host.keep_linked(Unobserved(), link))
    try:
        async with asyncio.timeout(15):
            while not host.trouble:
                await asyncio.sleep(0.01)
        assert host.trouble.startswith(f"The host speaks protocol 99, and the web process {PROTOCOL_VERSION}.")
        assert await answers(host) is None
    finally:
        await link.stop()
        await running.stop()
