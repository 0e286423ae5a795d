"""The practice portal: a sign-in, a one-time code and three invoices to pay, which each host serves to demo spaces."""

import asyncio
import contextlib
import secrets
from collections.abc import Iterator
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from django.template import Context, Engine

from handover.lib import local_peers

INVOICES = [
    ("INV-2041", "Office supplies", "184.20"),
    ("INV-2057", "Cloud hosting", "1,290.00"),
    ("INV-2063", "Courier service", "46.50"),
]
MAX_VISITS = 1000
MAX_FORM_BYTES = 16_384


class Portal(ThreadingHTTPServer):
    timeout = 0  # `handle_request` runs on the event loop, so it must not wait for a connection.

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Visit)
        self.page = Engine().from_string(Path(__file__).with_name("portal.html").read_text("utf-8"))
        # By cookie: the code that is awaited, or None once it has been entered.
        self.visits: dict[str, str | None] = {}

    @classmethod
    @contextlib.contextmanager
    def running(cls) -> Iterator["Portal"]:
        """The event loop accepts each connection, since `serve_forever` would poll for as long as the host runs."""
        with cls() as portal:
            (loop := asyncio.get_running_loop()).add_reader(portal, portal.handle_request)
            try:
                yield portal
            finally:
                loop.remove_reader(portal)

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return local_peers.is_own(request)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Browsers often drop connections, so that is not logged as an error."""


class Visit(BaseHTTPRequestHandler):
    server: Portal
    timeout = 30

    @property
    def cookie(self) -> str:
        return visit.value if (visit := SimpleCookie(self.headers.get("Cookie", "")).get("visit")) else ""

    @property
    def is_signed_in(self) -> bool:
        return self.server.visits.get(self.cookie, "") is None

    def do_GET(self) -> None:
        address = urlsplit(self.path)
        paid = next((each for each in INVOICES if each[0] == address.query), None) if self.is_signed_in else None
        if paid and address.path == "/receipt":
            self.send_response(200)
            self.send_header("Content-Type", "text/plain; charset=utf-8")
            self.send_header("Content-Disposition", f"attachment; filename=receipt-{paid[0]}.txt")
            self.end_headers()
            self.wfile.write("Practice receipt\n\n{}\n{}\n€{}\n\nNo money has moved.\n".format(*paid).encode())
        else:
            self.show(paid=paid)

    def do_POST(self) -> None:
        length = min(abs(int(self.headers.get("Content-Length", 0))), MAX_FORM_BYTES)
        form, visits, cookie = dict(parse_qsl(self.rfile.read(length).decode())), self.server.visits, self.cookie
        location = "/"
        if (
            self.path == "/pay"
            and self.is_signed_in
            and (invoice := form.get("invoice", "")) in (each[0] for each in INVOICES)
        ):
            location = f"/paid?{invoice}"
        elif form.get("email") and form.get("password"):
            if len(visits) >= MAX_VISITS:
                del visits[next(iter(visits))]
            cookie = secrets.token_hex(16)
            visits[cookie] = f"{secrets.randbelow(900_000) + 100_000}"
        elif cookie in visits and visits[cookie] in (None, form.get("code", "").replace(" ", "")):
            visits[cookie] = None
        else:
            self.show(wrong=True)
            return
        self.send_response(303)
        self.send_header("Location", location)
        self.send_header("Set-Cookie", f"visit={cookie}; HttpOnly")
        self.end_headers()

    def show(self, *, wrong: bool = False, paid: tuple[str, str, str] | None = None) -> None:
        visits, cookie = self.server.visits, self.cookie
        context = {
            "known": cookie in visits,
            "code": visits.get(cookie),
            "wrong": wrong,
            "invoices": INVOICES,
            "paid": paid,
        }
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(self.server.page.render(Context(context, use_l10n=False, use_tz=False)).encode())

    def log_message(self, format: str, *args: Any) -> None:
        """Keep no log."""
