"""A person at the viewer's socket, for tests that are not about the viewer page itself."""

import json
import time

from tests.support.cast import Guest
from tests.support.pictures import Canvas


class Remote:
    def __init__(self, person, space, *, paints=True):
        self.paints = paints
        path = f"/ws{person.path}" if isinstance(person, Guest) else f"/ws/spaces/{space.id}"
        self.socket = person.socket(path, max_queue=None)
        self.canvas = Canvas()
        self.messages, self.frames = [], []

    def __enter__(self):
        self.socket = self.socket.__enter__()
        self.until("state")
        return self

    def __exit__(self, *exception):
        self.socket.close()

    def send(self, type, **fields):
        self.socket.send(json.dumps({"type": type, **fields}))

    def read(self, timeout=15):
        data = self.socket.recv(timeout)
        if isinstance(data, bytes):
            self.frames.append(data)
            self.send("ack", seq=self.canvas.paint(data) if self.paints else int.from_bytes(data[:4], "little"))
            return {"type": "frame"}
        self.messages.append(message := json.loads(data))
        if message["type"] == "tick":
            self.send("tock", tick=message["tick"])
        return message

    def until(self, type, where=lambda message: True):
        deadline = time.monotonic() + 15
        while not ((message := self.read())["type"] == type and where(message)):
            assert time.monotonic() < deadline, f"no such {type} came"
        return message

    def prompt(self):
        """What the page is asking, or will next."""
        pages = [message for message in self.messages if message["type"] == "page"]
        return (pages and pages[-1]["prompt"]) or self.until("page", lambda page: page["prompt"])["prompt"]

    def until_colour(self, x, y, colour):
        if not self.frames or tuple(self.canvas.pixels[y, x]) != colour:
            self.until("frame", lambda _: tuple(self.canvas.pixels[y, x]) == colour)

    def click(self, x, y):
        for buttons in (0, 1, 0):
            self.send("pointer", x=x, y=y, buttons=buttons)

    def press(self, key):
        for down in (True, False):
            self.send("key", key=key, down=down)

    def type(self, *texts):
        """Type each text, with Tab between them, and wait until the page has had it all."""
        for number, text in enumerate(texts):
            if number:
                self.press("Tab")
            self.send("text", text=text)
        self.sync()

    def sync(self):
        self.send("sync")
        self.until("synced")
