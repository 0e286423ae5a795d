"""Requests to the server. Each is tried again for a while under one Idempotency-Key, so it takes effect once."""

import http.client
import json
import os
import time
import urllib.error
import urllib.request
from typing import Any
from urllib.parse import urlencode

from handover_browser.arguments import Json, UsageError
from handover_browser.commands import ENDLESS_PATHS

DEFAULT_URL = "http://127.0.0.1:8000"
PATIENCE, PAUSE = 10, 0.5
PASSING = (429, 502, 503, 504)


class RefusedError(Exception):
    def __init__(self, problem: Json) -> None:
        self.problem = problem


class NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *args: Any) -> None:
        """urllib would send the token on to any other host."""


class Server:
    def __init__(self) -> None:
        self._url = (os.environ.get("HANDOVER_URL") or DEFAULT_URL).strip().rstrip("/").removesuffix("/api/v1")
        self._token = os.environ.get("HANDOVER_TOKEN", "").strip()
        if not self._url.lower().startswith(("http://", "https://")):
            raise UsageError(f"HANDOVER_URL is {self._url!r}. Write it like {DEFAULT_URL}.")
        if not (self._token and self._token.isascii() and self._token.isprintable()):
            raise UsageError("Set HANDOVER_TOKEN to an agent's token.")

    def get(self, path: str, **query: Any) -> Json:
        return json.loads(self.send("GET", f"{path}?{urlencode(query)}"))

    def post(self, path: str, body: Json) -> Json:
        return json.loads(self.send("POST", path, json.dumps(body).encode(), "application/json") or "{}")

    def upload(self, path: str, name: str, content: bytes) -> Json:
        boundary, quoted = os.urandom(16).hex(), name.translate({ord(c): f"%{ord(c):02X}" for c in '"\\\r\n'})
        head = f'--{boundary}\r\nContent-Disposition: form-data; name="file"; filename="{quoted}"\r\n\r\n'
        body = head.encode(errors="replace") + content + f"\r\n--{boundary}--\r\n".encode()
        return json.loads(self.send("POST", path, body, f"multipart/form-data; boundary={boundary}"))

    def send(self, method: str, path: str, body: bytes | None = None, content_type: str = "") -> bytes:
        headers = {"Authorization": f"Bearer {self._token}"}
        headers |= {"Idempotency-Key": os.urandom(16).hex(), "Content-Type": content_type} if body else {}
        request = urllib.request.Request(f"{self._url}/api/v1{path}", body, headers, method=method)
        timeout, deadline = None if path.endswith(ENDLESS_PATHS) else 90, time.monotonic() + PATIENCE
        while True:
            try:
                with urllib.request.build_opener(NoRedirects).open(request, timeout=timeout) as response:
                    return response.read()
            except urllib.error.HTTPError as error:
                is_ours = error.headers.get_content_type() == "application/problem+json"
                problem = json.load(error) if is_ours else self._unreachable(f"It answered {error.code}")
                if error.code not in PASSING:
                    raise RefusedError(problem) from None
            except (OSError, http.client.HTTPException) as error:
                problem = self._unreachable(str(getattr(error, "reason", error)))
            if time.monotonic() > deadline:
                raise RefusedError(problem)
            time.sleep(PAUSE)

    def _unreachable(self, why: str) -> Json:
        return {"code": "unreachable", "detail": f"No Handover server answers at {self._url}. {why}."}
