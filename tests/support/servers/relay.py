"""A TCP relay between a person's browser and the server: it can be cut, stalled, or slowed to a real link's pace."""

import contextlib
import queue
import socket
import threading
import time

PACKET = 1460


class Relay:
    def __init__(self, port, *, at=0, bits_a_second=None, round_trip=0):
        self._target, self._rate, self._delay = port, bits_a_second, round_trip / 2
        self._listener = socket.create_server(("127.0.0.1", at))
        self._sockets = []
        self.from_server = []
        self.swallows = False  # what the server sends
        self.flowing = threading.Event()
        self.flowing.set()
        self.port = self._listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self._spawn(self._accept)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._sockets.append(self._listener)
        self.cut()
        self.flowing.set()

    def cut(self):
        sockets, self._sockets = self._sockets, []
        for each in sockets:
            with contextlib.suppress(OSError), each:
                each.shutdown(socket.SHUT_RDWR)

    def _spawn(self, work, *args):
        def run():
            with contextlib.suppress(OSError):
                work(*args)

        threading.Thread(target=run, daemon=True).start()

    def _accept(self):
        while True:
            near, _ = self._listener.accept()
            try:
                far = socket.create_connection(("127.0.0.1", self._target))
            except ConnectionRefusedError:
                near.close()
                continue
            self._sockets += [near, far]
            for source, sink in ((near, far), (far, near)):
                sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                on_the_wire = queue.SimpleQueue()  # Unbounded, like a router with a deep buffer.
                self._spawn(self._read, source, on_the_wire, source is far)
                self._spawn(self._write, sink, on_the_wire)

    def _read(self, source, on_the_wire, from_server):
        busy_until, data = 0, None
        while data != b"":
            try:
                data = source.recv(PACKET if self._rate else 1 << 16)
            except OSError:
                data = b""
            if from_server and data:
                self.from_server.append(data)
                if self.swallows:
                    continue
            busy_until = max(busy_until, time.monotonic()) + (len(data) * 8 / self._rate if self._rate else 0)
            on_the_wire.put((busy_until + self._delay, data))

    def _write(self, sink, on_the_wire):
        while True:
            due, data = on_the_wire.get()
            time.sleep(max(0, due - time.monotonic()))
            self.flowing.wait()
            if not data:
                return sink.shutdown(socket.SHUT_WR)
            sink.sendall(data)
