"""A bare CDP client, which sends exactly what a test says."""

import itertools
import json

from websockets.sync.client import connect

from tests.support.cast import ok


class Cdp:
    def __init__(self, space, **options):
        self.url = ok(space.post("cdp"))["url"]
        self.socket = connect(self.url, proxy=None, max_size=None, close_timeout=1, **{"max_queue": None} | options)
        self.messages = []
        self._ids = itertools.count(1)

    def __enter__(self):
        self.socket = self.socket.__enter__()
        self.target = next(t["targetId"] for t in self.call("Target.getTargets")["targetInfos"] if t["type"] == "page")
        self.session = self.call("Target.attachToTarget", targetId=self.target, flatten=True)["sessionId"]
        return self

    def __exit__(self, *exception):
        self.socket.close()

    def start(self, method, session=None, /, **params):
        command = {"id": next(self._ids), "method": method, "params": params}
        self.socket.send(json.dumps(command | ({"sessionId": session} if session else {})))
        return command["id"]

    def until(self, where):
        while not (found := next(filter(where, self.messages), None)):
            self.messages.append(json.loads(self.socket.recv(15)))
        return found

    def reply(self, id):
        return self.until(lambda message: message.get("id") == id)

    def event(self, method):
        return self.until(lambda message: message.get("method") == method)["params"]

    def call(self, method, session=None, /, **params):
        reply = self.reply(self.start(method, session, **params))
        assert "result" in reply, reply
        return reply["result"]

    def page(self, method, /, **params):
        return self.call(method, self.session, **params)

    def refusal(self, method, session=None, /, **params):
        return self.reply(self.start(method, session, **params))["error"]["message"]

    def value(self, expression):
        return self.page("Runtime.evaluate", expression=expression, returnByValue=True)["result"].get("value")
