"""An OAuth client that takes each step by itself, and the admin who answers it."""

import base64
import hashlib
import secrets
from urllib.parse import parse_qsl, urlsplit

import httpx

from tests.support.cast import NO_TLS, ok

CALLBACK = "https://chat.example/callback"


def query_of(url):
    return dict(parse_qsl(urlsplit(url).query))


def answer(person, url, **form):
    """Follow an authorization address to the consent page, and send its form."""
    while "/oauth/consent?" not in url:
        url = person.http.get(url).headers["location"]
    return person.http.post(url, data=form)


def allow(cast, url, agent=None):
    """Where the browser is sent afterwards."""
    return (
        answer(cast.admin, url, do="allow", agent=(agent or cast.agent).row.id).headers["refresh"].partition("url=")[2]
    )


class App:
    def __init__(self, server, **metadata):
        self.url, self.verifier = server.url, secrets.token_urlsafe(40)
        self.http = httpx.Client(base_url=server.url, verify=NO_TLS, timeout=60)
        usual = {"client_name": "Chat", "redirect_uris": [CALLBACK], "token_endpoint_auth_method": "none"}
        self.registration = self.http.post("/register", json=usual | metadata)
        self.id = self.registration.json().get("client_id")

    def authorization_url(self, **changes):
        challenge = base64.urlsafe_b64encode(hashlib.sha256(self.verifier.encode()).digest()).decode().rstrip("=")
        query = {"client_id": self.id, "response_type": "code", "redirect_uri": CALLBACK, "state": "a b&c"}
        query |= {"code_challenge": challenge, "code_challenge_method": "S256", "resource": f"{self.url}/mcp"}
        return str(httpx.URL(f"{self.url}/authorize", params={k: v for k, v in (query | changes).items() if v}))

    def code(self, cast):
        return query_of(allow(cast, self.authorization_url()))["code"]

    def trade(self, code, **changes):
        form = {"grant_type": "authorization_code", "code": code, "code_verifier": self.verifier}
        return self.http.post("/token", data=form | {"client_id": self.id, "redirect_uri": CALLBACK} | changes)

    def connect(self, cast):
        return ok(self.trade(self.code(cast)))

    def refresh(self, tokens):
        form = {"grant_type": "refresh_token", "refresh_token": tokens["refresh_token"], "client_id": self.id}
        return self.http.post("/token", data=form)

    def gets_in(self, tokens, kind="access_token"):
        headers = {"Authorization": f"Bearer {tokens[kind]}", "Accept": "application/json, text/event-stream"}
        status = self.http.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "ping"}, headers=headers).status_code
        assert status in (200, 401)
        return status == 200
