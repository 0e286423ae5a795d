"""Gives a browser of a space its files: downloads and printed pages are stored, and pages can ask for uploads."""

import secrets
from collections.abc import Callable
from pathlib import Path

from handover.host.browser import Browser
from handover.host.page.files.choosers import Choosers
from handover.host.page.files.files import Files
from handover.host.page.files.pdfs import Pdfs
from handover.protocol.host import Json, Lease, NewFile, Observer


def attach_files(
    browser: Browser, observer: Observer, lease: Callable[[], Lease], *, is_sealed: bool, stored_in: Path | None = None
) -> tuple[Files, Pdfs]:
    async def store(name: str, content: Path, path: str, charset: str) -> Json:
        file = NewFile(secrets.token_hex(10), browser.secrets.in_text(name), path, is_sealed, charset)
        with content.open("rb") as opened:
            return await observer.stored(lease(), file, opened)

    files = Files(browser.pipe, browser.runtime, store, stored_in)
    browser.on_close(files.close)
    browser.on_close(Choosers(browser.tabs, browser.prompts, files).background.stop)
    return files, Pdfs(browser.probe, browser.prompts, files, browser.secrets, browser.closed_roots)
