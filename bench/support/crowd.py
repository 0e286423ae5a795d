"""Agents that wait for work, each with its own token and connection."""

import contextlib
import selectors
import socket
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from websockets.client import ClientProtocol
from websockets.protocol import State
from websockets.uri import parse_uri

from bench.support.common import until_quiet
from tests.support.servers.server import Server
from tests.support.waiting import eventually


def answer_pings(selector: selectors.BaseSelector, stop: threading.Event) -> None:
    while not stop.is_set():
        for key, _ in selector.select(0.2):
            data = key.fileobj.recv(4096)
            assert data, "the server closed a waiting agent's socket"
            key.data.receive_data(data)
            key.fileobj.sendall(b"".join(key.data.data_to_send()))


@contextlib.contextmanager
def on_websockets(server: Server, tokens: list[str]) -> Iterator[None]:
    stop, protocols = threading.Event(), []
    with contextlib.ExitStack() as stack, selectors.DefaultSelector() as selector, ThreadPoolExecutor(1) as thread:
        answering = thread.submit(answer_pings, selector, stop)
        try:
            for token in tokens:
                connection = stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
                protocols.append(protocol := ClientProtocol(parse_uri(f"ws://localhost:{server.port}/ws/agent")))
                request = protocol.connect()
                request.headers["Authorization"] = f"Bearer {token}"
                protocol.send_request(request)
                connection.sendall(b"".join(protocol.data_to_send()))
                selector.register(connection, selectors.EVENT_READ, protocol)
                if len(protocols) % 100 == 0:
                    eventually(lambda: protocols[-1].state is State.OPEN)
            until_quiet()
            yield
            assert all(protocol.state is State.OPEN for protocol in protocols), "an agent was not waiting"
        finally:
            stop.set()
            answering.result()


@contextlib.contextmanager
def on_long_polls(server: Server, tokens: list[str]) -> Iterator[None]:
    head = f"POST /api/v1/tasks/next?wait=50 HTTP/1.1\r\nHost: localhost:{server.port}\r\nContent-Length: 0"
    with contextlib.ExitStack() as stack, selectors.DefaultSelector() as selector:
        for token in tokens:
            connection = stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            connection.sendall(f"{head}\r\nAuthorization: Bearer {token}\r\n\r\n".encode())
            selector.register(connection, selectors.EVENT_READ)
        until_quiet()
        yield
        assert not selector.select(0), "an agent was not waiting"


WAYS = {"websockets": on_websockets, "long polls": on_long_polls}
