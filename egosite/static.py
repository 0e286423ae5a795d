"""Styles and scripts, under an address that changes with them, so that a browser fetches each once a release."""

import functools
import hashlib
import re
from pathlib import Path
from typing import Any
from wsgiref.headers import Headers

from django.conf import settings
from django.contrib.staticfiles.finders import get_finders
from django.contrib.staticfiles.storage import StaticFilesStorage
from servestatic import ServeStaticASGI

PREFIX = str(settings.STATIC_URL)
# The version is a folder and not part of each name, since modules import each other by relative addresses.
VERSIONED = re.compile(rf"^{PREFIX}[0-9a-f]{{12}}/")


def folders() -> set[Path]:
    return {Path(storage.path("")) for finder in get_finders() for _, storage in finder.list(None)}


@functools.cache
def current_prefix() -> str:
    digest = hashlib.sha256()
    for name, file in sorted((file.relative_to(folder), file) for folder in folders() for file in folder.rglob("*.*")):
        digest.update(bytes(name) + file.read_bytes())
    return f"{PREFIX}{digest.hexdigest()[:12]}/"


class Storage(StaticFilesStorage):
    def __init__(self) -> None:
        super().__init__(base_url=current_prefix())


def add_headers(headers: Headers, path: str, url: str) -> None:
    headers["X-Content-Type-Options"] = "nosniff"
    headers["Content-Security-Policy"] = settings.CONTENT_SECURITY_POLICY
    if url.endswith("/service-worker.js"):
        headers["Service-Worker-Allowed"] = "/"


class Files(ServeStaticASGI):
    """Served ahead of Django, whose handler would cost several times as much as the file."""

    def __init__(self) -> None:
        super().__init__(
            None,
            max_age=0,
            immutable_file_test=VERSIONED.pattern,
            add_headers_function=add_headers,
        )
        for folder in folders():
            self.add_files(folder, PREFIX)
            self.add_files(folder, current_prefix())

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        # During an upgrade, a page from another release may ask for its own version. Serve ours, but forbid caching it.
        if not scope["path"].startswith(current_prefix()):
            scope = scope | {"path": VERSIONED.sub(PREFIX, scope["path"])}
        await super().__call__(scope, receive, send)
