"""A person at Debian's Firefox or WebKitGTK, which Playwright cannot drive. Both speak a form of WebDriver."""

import contextlib
import itertools
import json
import os
import signal
import subprocess

import httpx
from websockets.sync.client import connect

from tests.support.servers.engines import listening, program
from tests.support.servers.server import free_port
from tests.support.waiting import eventually

CONTROL = "\ue009"


class OtherBrowser:
    """A subclass has `go`, `value` and `perform`. Requests to other machines go to `proxy`, which answers 404."""

    def __init__(self, folder, proxy):
        self.folder, self.proxy, self.port = folder, proxy, free_port()
        self.cleanup = contextlib.ExitStack()

    def start(self, *command, **environment):
        process = subprocess.Popen(
            command,
            env={"PATH": os.environ["PATH"], "HOME": str(self.folder), **environment},
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self.cleanup.callback(process.communicate)
        self.cleanup.callback(os.killpg, process.pid, signal.SIGKILL)
        return process

    def click(self, selector, x=0.5, y=0.5):
        """At these fractions of its width and height, once it takes presses."""
        place = f"""(() => {{ const box = document.querySelector({json.dumps(f"{selector}:not([aria-disabled])")})?.getBoundingClientRect();
            return box && [Math.round(box.x + box.width * {x}), Math.round(box.y + box.height * {y})] }})()"""
        x, y = eventually(lambda: self.value(place))
        presses = [{"type": type, "button": 0} for type in ("pointerDown", "pointerUp")]
        self.perform({"type": "pointer", "id": "mouse", "actions": [{"type": "pointerMove", "x": x, "y": y}, *presses]})

    def type(self, text, holding=""):
        keys = [(type, key) for key in text for type in ("keyDown", "keyUp")]
        keys = [("keyDown", holding), *keys, ("keyUp", holding)] if holding else keys
        self.perform({"type": "key", "id": "keys", "actions": [{"type": type, "value": key} for type, key in keys]})


class Firefox(OtherBrowser):
    def open(self):
        host, port = self.proxy.split(":")
        preferences = {
            "network.proxy.type": 1,
            "network.proxy.failover_direct": False,
            "network.proxy.allow_bypass": False,
        }
        for kind in ("http", "ssl"):
            preferences |= {f"network.proxy.{kind}": host, f"network.proxy.{kind}_port": int(port)}
        preferences |= {"network.trr.mode": 5, "network.connectivity-service.enabled": False}
        # Otherwise Firefox asks in a menu of its own before a page may read the clipboard.
        preferences["dom.events.testing.asyncClipboard"] = True
        lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items())
        (self.folder / "user.js").write_text("".join(lines))
        self.start(
            program("firefox-esr"), "--headless", "--profile", self.folder, f"--remote-debugging-port={self.port}"
        )
        eventually(lambda: listening(self.port), seconds=60)
        self._socket = self.cleanup.enter_context(
            connect(f"ws://127.0.0.1:{self.port}/session", proxy=None, close_timeout=0)
        )
        self._ids = itertools.count(1)
        self._send("session.new", capabilities={})
        self._tab = self._send("browsingContext.create", type="tab")["context"]

    def _send(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        reply = json.loads(self._socket.recv(60))
        assert reply["type"] == "success", reply
        return reply["result"]

    def go(self, url):
        self._send("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def value(self, expression):
        options = {"target": {"context": self._tab}, "awaitPromise": False}
        reply = self._send("script.evaluate", expression=f"JSON.stringify(({expression}) ?? null)", **options)
        return json.loads(reply["result"]["value"])

    def perform(self, source):
        self._send("input.performActions", context=self._tab, actions=[source])


class WebKit(OtherBrowser):
    def open(self):
        options = ["-displayfd", "1", "-geometry", "1400x1000", "-rfbport", "-1", "-rfbunixpath", self.folder / "vnc"]
        display = self.start(program("Xtigervnc"), *options, "-nolisten", "tcp").stdout.readline().decode().strip()
        environment = {
            "DISPLAY": f":{display}",
            "WEBKIT_DISABLE_COMPOSITING_MODE": "1",
            "NO_AT_BRIDGE": "1",
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
        }
        self.start(program("WebKitWebDriver"), f"--port={self.port}", **environment)
        eventually(lambda: listening(self.port), seconds=60)
        self._url = f"http://127.0.0.1:{self.port}/session"
        proxy = {"proxyType": "manual", "httpProxy": self.proxy, "sslProxy": self.proxy, "noProxy": ["127.0.0.1"]}
        self._url += "/" + self._send("", capabilities={"alwaysMatch": {"proxy": proxy}})["sessionId"]

    def _send(self, path, **body):
        response = httpx.post(self._url + path, json=body, timeout=60)
        assert response.is_success, response.text
        return response.json()["value"]

    def go(self, url):
        self._send("/url", url=url)

    def value(self, expression):
        return self._send("/execute/sync", script=f"return ({expression})", args=[])

    def perform(self, source):
        self._send("/actions", actions=[source])
