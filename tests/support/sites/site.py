"""The web that the tests' spaces visit: two loopback origins, so that frames and popups can be cross-site."""

import contextlib
import json
import mimetypes
import os
import secrets
import socket
import ssl
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import trustme

from tests.support.waiting import becomes, eventually

# Pages call tell(name, value). Each field tells its value by its id, and the page tells when it is ready.
# Ready means that it has been shown, unless it is blank: a browser drops a person's click on a page that they cannot see yet.
SCRIPT = """
let count = 0;
window.tell = (name, value = true) => void fetch("/tell", {
  method: "POST", keepalive: true, body: JSON.stringify([performance.timeOrigin + performance.now(), count++, name, value]),
});
addEventListener("input", (event) => { const field = event.composedPath()[0]; tell(field.id, field.value) });
addEventListener("load", () => new Promise((shown) => {
  new PerformanceObserver(shown).observe({ type: "paint", buffered: true });
  setTimeout(shown, 1000);
}).then(() => requestAnimationFrame(() => setTimeout(tell, 0, "ready", location.href))));
"""
HEAD = '<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><script src="/tell.js"></script>'


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: bytes


class Handler(BaseHTTPRequestHandler):
    def respond(self, body=b"", status=200, **headers):
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in ({"Content_Type": "text/html", "Content_Length": len(body)} | headers).items():
            for each in value if isinstance(value, list) else [] if value is None else [value]:
                self.send_header(name.replace("_", "-"), each)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        site = self.server.site
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path == "/tell.js":
            self.respond(SCRIPT, Content_Type="text/javascript")
        elif self.path == "/tell":
            site.told.append(json.loads(self.body))
            self.respond()
        else:
            site.requests.append(Request(self.command, self.path, dict(self.headers), self.body))
            path = self.path.partition("?")[0]
            route = site.routes.get(path) or site.routes.get(f"{path[: path.find('/', 1)]}/*")
            route(self) if route else self.respond("Not here", 404)

    do_POST = do_PUT = do_CONNECT = do_GET

    def log_message(self, *args):
        pass


class Listener(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        pass


class Site:
    def __init__(self):
        self.routes, self.requests, self.told = {}, [], []
        self._over = threading.Event()

    @classmethod
    @contextlib.contextmanager
    def running(cls, more_hosts=()):
        site, authority = cls(), trustme.CA()
        site.ca_file = str(Path(os.environ["HANDOVER_DATA_DIR"]) / "authority.pem")
        authority.cert_pem.write_to_path(site.ca_file)
        with contextlib.ExitStack() as stack:

            def listen(scheme, host, signer=None):
                listener = stack.enter_context(Listener(("127.0.0.1" if host == "localhost" else host, 0), Handler))
                listener.site = site
                if signer:
                    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                    signer.issue_cert(host).configure_cert(context)
                    listener.socket = context.wrap_socket(listener.socket, True, do_handshake_on_connect=False)
                threading.Thread(target=listener.serve_forever, args=[0.1], daemon=True).start()
                stack.callback(listener.shutdown)
                return f"{scheme}://{host}:{listener.server_port}"

            site.origin, site.other = listen("http", "localhost"), listen("http", "127.0.0.1")
            site.secure, site.untrusted = (
                listen("https", "localhost", authority),
                listen("https", "localhost", trustme.CA()),
            )
            site.unlisted = listen("http", "127.0.0.1")  # Not in HANDOVER_ALLOW_PRIVATE.
            site.more = [listen("http", host) for host in more_hosts]
            # Spaces may also reach the servers that a test starts on these. Bound and not listening, a socket keeps
            # its port from being given out, and lets a server that reuses addresses have it.
            spares = [stack.enter_context(socket.socket()) for _ in range(2)]
            for spare in spares:
                spare.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                spare.bind(("127.0.0.1", 0))
            site.spare_ports = [spare.getsockname()[1] for spare in spares]
            allowed = (site.origin, site.other, site.secure, site.untrusted, *site.more)
            allowed += tuple(f"http://127.0.0.1:{port}" for port in site.spare_ports)
            site.allow_private = ",".join(origin.partition("//")[2] for origin in allowed)
            yield site

    def forget(self):
        self._over.set()
        self._over = threading.Event()
        self.requests.clear()
        self.told.clear()

    def route(self, handler, origin=None):
        path = f"/{secrets.token_hex(4)}"
        self.routes[path] = handler
        return (origin or self.origin) + path

    def serve(self, body, origin=None, status=200, **headers):
        return self.route(lambda request: request.respond(body, status, **headers), origin)

    def slow(self, seconds, body="", origin=None, **headers):
        return self.route(lambda request: (time.sleep(seconds), request.respond(body, **headers)), origin)

    def stalled(self, start=None, origin=None, **headers):
        """An address whose server sends this start of a page, or nothing at all, and then waits for the test's end."""
        over = self._over

        def stall(request):
            if start is not None:
                request.respond(start, Content_Length=None, **headers)
            over.wait(120)

        return self.route(stall, origin)

    def folder(self, folder):
        def send(request):
            path = folder / request.path.partition("?")[0].split("/", 2)[2]
            request.respond(path.read_bytes(), Content_Type=f"{mimetypes.guess_type(path)[0]}; charset=utf-8")

        self.routes[f"/{folder.name}/*"] = send
        return f"{self.origin}/{folder.name}"

    def page(self, html, origin=None, **headers):
        return self.serve(HEAD + html, origin, **headers)

    def heard(self, name):
        """Every value told under this name, in the order of telling."""
        return [value for _, _, told, value in sorted(self.told, key=lambda entry: entry[:2]) if told == name]

    def last(self, name):
        return next(reversed(self.heard(name)), None)

    def expect(self, name, value=True):
        becomes(lambda: self.last(name), value)

    def loaded(self, url):
        eventually(lambda: any(told.startswith(url) for told in self.heard("ready")))

    def requests_to(self, url):
        return [request for request in self.requests if request.path.startswith("/" + url.rpartition("/")[2])]
