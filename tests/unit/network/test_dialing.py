"""Dialling and the proxy, against sockets on loopback."""

import asyncio
import contextlib
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from ipaddress import ip_address
from pathlib import Path

import pytest

from handover.host.egress import dialer
from handover.host.egress.proxy import Proxy
from handover.host.egress.rules import Rules
from handover.protocol.host import Config, Policy

LOOPBACK = Rules(Config(Path(), allow_private=("127.0.0.0/8",)), Policy())


def run(work):
    with ThreadPoolExecutor() as pool:  # Playwright may have an event loop running in this thread.
        return pool.submit(asyncio.run, work).result()


def test_slow_look_ups_leave_the_encoders_threads_free(monkeypatch):
    answered = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *args, **options: answered.wait(20) and [])

    async def encode_meanwhile():
        look_ups = asyncio.gather(*(dialer.resolve(f"{number}.example") for number in range(40)))
        await asyncio.sleep(0)
        await asyncio.to_thread(answered.set)
        return await look_ups

    assert run(encode_meanwhile()) == [[]] * 40


def test_four_silent_addresses_do_not_hide_the_one_that_answers():
    async def resolver(name):
        return [ip_address(f"127.0.0.{number}") for number in (2, 3, 4, 5, 1)]

    async def dial(port):
        link = await dialer.Dialer(LOOPBACK, resolver=resolver).dial("shop.example", port)
        with contextlib.closing(link.writer):
            return link.writer.get_extra_info("peername")[0]

    with contextlib.ExitStack() as sockets:
        port = sockets.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
        for number in (2, 3, 4, 5):  # A listener whose queue is full answers nobody.
            sockets.enter_context(socket.create_server(address := (f"127.0.0.{number}", port), backlog=0))
            sockets.enter_context(socket.create_connection(address))
        assert run(dial(port)) == "127.0.0.1"


@pytest.mark.parametrize(
    ("reply", "passed_on"),
    [
        (b"HTTP/1.1 200 OK\nA: b\nConnection: keep-alive\n\nx\n\ny", b"A: b\r\nConnection: close\r\n\r\nx\n\ny"),
        (b"\r\nHTTP/1.1 200 OK\r\nA: b\n\r\nx", b"A: b\r\nConnection: close\r\n\r\nx"),
        (b"HTTP/1.1 200 OK\r\nA: b", b"A: b\r\nConnection: close\r\n\r\n"),
        (b"HTTP/1.1 200 OK\nA: %s\n\n" % (b"b" * 99_000), b"A: %s\r\nConnection: close\r\n\r\n" % (b"b" * 99_000)),
        (b"HTTP/1.1 200 OK\n" + b"A: b\n" * 60_000, None),
    ],
    ids=["bare line feeds", "mixed", "cut short", "a long header", "endless"],
)
def test_the_proxy_passes_on_a_head_that_chromium_would_take(reply, passed_on):
    async def answer(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(reply)
        writer.close()

    async def fetch():
        proxy = Proxy(dialer.Dialer(LOOPBACK), set())
        async with await asyncio.start_server(answer, "127.0.0.1", 0) as site, contextlib.AsyncExitStack() as cleanup:
            cleanup.push_async_callback(proxy.close)
            reader, writer = await asyncio.open_connection("127.0.0.1", await proxy.listen_on_loopback())
            cleanup.callback(writer.close)
            writer.write(b"GET http://127.0.0.1:%d/ HTTP/1.1\r\nHost: a\r\n\r\n" % site.sockets[0].getsockname()[1])
            return await reader.read()

    assert run(fetch()) == (b"HTTP/1.1 200 OK\r\n" + passed_on if passed_on else b"")
