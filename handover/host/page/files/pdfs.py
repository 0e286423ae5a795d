"""Paper: a page that is printed, and a PDF that a page shows in a frame, both become files of the space.

Chromium's PDF viewer is off. It is an extension with rights of its own, and with it a link to a PDF would not download.
"""

import asyncio
import base64
import contextlib
import email.message
import re
from collections.abc import AsyncIterator
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from handover.host.cdp import CdpError, Session, replies_within
from handover.host.page.closed_roots import ClosedRoots
from handover.host.page.files.files import Download, Files
from handover.host.page.probe import Frame, Probe, value_of
from handover.host.page.prompts.prompts import Prompts
from handover.host.page.secrets.secrets import Secrets
from handover.host.page.tabs import STORAGE_PAGE, Tab
from handover.protocol.addresses import origin
from handover.protocol.errors import Problem
from handover.protocol.host import Json

PDF = "application/pdf"
PRINTING_SECONDS = 30
STALLED_SECONDS = 30
COPY_LOAD_SECONDS = 3


class Pdfs:
    def __init__(
        self, probe: Probe, prompts: Prompts, files: Files, secrets: Secrets, closed_roots: ClosedRoots
    ) -> None:
        self._tabs = tabs = probe.tabs
        self._probe = probe
        self._files = files
        self._secrets = secrets
        self._closed_roots = closed_roots
        self._printer = asyncio.Lock()
        probe.on("print", self._print_called)
        prompts.on_framed_answer.append(self._frame_answered)
        tabs.pipe.on("Network.responseReceived", self._frame_loaded)

    def save(self, tab: Tab, name: str) -> Download:
        return self._files.add(pdf_name(name), self._print(tab, None, ""), announce=False)

    # Printing

    def _print_called(self, frame: Frame, report: Json) -> None:
        self._files.add(pdf_name(report["title"]), self._print(frame.tab, frame, report["copy"]))

    async def _print(self, tab: Tab, frame: Frame | None, copy: str) -> AsyncIterator[bytes]:
        """Print the live page if possible, and otherwise the copy that the probe made when print() was called.

        A real print() stops the page until it is done. Sites rely on that: they print a frame or a popup and remove it
        at once, or swap the page's content for a moment.
        """
        async with self._printer, contextlib.AsyncExitStack() as cleanup:
            try:
                async with asyncio.timeout(PRINTING_SECONDS):
                    if frame is None or (frame.id == tab.id and await self._is_unchanged(frame)):
                        try:
                            content = await self._print_live(tab)
                        except CdpError:
                            if frame is None:
                                raise
                            content = await self._print_copy(copy, cleanup)
                    else:
                        content = await self._print_copy(copy, cleanup)
            except TimeoutError:
                raise Problem("tool_failed", f"The page was not printed within {PRINTING_SECONDS} seconds.") from None
            async for chunk in content:
                yield chunk

    async def _is_unchanged(self, frame: Frame) -> bool:
        [reply] = await replies_within(frame.call("isAsPrinted"))
        return value_of(reply) is True

    async def _print_live(self, tab: Tab) -> AsyncIterator[bytes]:
        await self._closed_roots.reveal_in(tab)
        await self._secrets.conceal(text=True, tab=tab)
        return await print_to_pdf(tab.session)

    async def _print_copy(self, html: str, cleanup: contextlib.AsyncExitStack) -> AsyncIterator[bytes]:
        root = self._tabs.pipe.root
        id = (await root.send("Target.createTarget", url=STORAGE_PAGE, background=True, **root.pipe.context))[
            "targetId"
        ]
        cleanup.callback(root.send, "Target.closeTarget", targetId=id)
        session = Session(root.pipe, (await root.send("Target.attachToTarget", targetId=id, flatten=True))["sessionId"])
        await session.send("Emulation.setScriptExecutionDisabled", value=True)
        await session.send("Page.setDocumentContent", frameId=id, html=self._secrets.in_text(html))
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(COPY_LOAD_SECONDS):
                while value_of(await session.send("Runtime.evaluate", expression="document.readyState")) != "complete":
                    await asyncio.sleep(0.02)  # Scripts are off in the copy, so it cannot be asked to say when.
        return await print_to_pdf(session)

    # PDFs in frames. files/paper.js sees to <embed> and <object>, for which Chromium makes no request.

    def _frame_answered(self, session: Session, event: Json) -> None:
        """Take the body of the one request, since an address may work only once, or answer a form."""
        headers = email.message.Message()
        for header in event.get("responseHeaders", ()):
            headers[header["name"]] = header["value"]
        is_shown = event.get("responseStatusCode") == 200 and headers.get_content_disposition() != "attachment"
        if not is_shown or headers.get_content_type() != PDF:
            session.send("Fetch.continueRequest", requestId=event["requestId"])
            return

        def show_placeholder(_: object) -> None:
            type = [{"name": "Content-Type", "value": PDF}]
            session.send("Fetch.fulfillRequest", requestId=id, responseCode=200, responseHeaders=type, body="")

        async def body() -> AsyncIterator[bytes]:
            taken = await session.send("Fetch.takeResponseBodyAsStream", requestId=id)
            async for chunk in read_stream(session, taken["stream"]):
                yield chunk

        id, path = event["requestId"], PurePosixPath(unquote(urlsplit(event["request"]["url"]).path))
        self._files.add(pdf_name(headers.get_filename() or path.name), body()).outcome.add_done_callback(
            show_placeholder
        )

    def _frame_loaded(self, session: Session, event: Json) -> None:
        """A blob: or data: address never reaches the network, so a frame that can read it is asked to download it."""
        url, target = event["response"]["url"], self._tabs.target(session)
        is_framed_pdf = event["type"] == "Document" and event["response"]["mimeType"] == PDF
        if target and is_framed_pdf and event["frameId"] != target.tab.id and url.startswith(("blob:", "data:")):
            frames = [frame for frame in self._probe.frames(target.tab) if frame.id != event["frameId"]]
            if frame := next((frame for frame in frames if origin(url) in ("", frame.origin)), None):
                frame.call("download", url)


def pdf_name(name: str) -> str:
    name = re.sub(r"[/\\]", " ", name).strip(". ")[:150] or "document"
    return name if name.lower().endswith(".pdf") else f"{name}.pdf"


async def print_to_pdf(session: Session) -> AsyncIterator[bytes]:
    options = {"printBackground": True, "preferCSSPageSize": True, "transferMode": "ReturnAsStream"}
    return read_stream(session, (await session.send("Page.printToPDF", **options))["stream"])


async def read_stream(session: Session, handle: str) -> AsyncIterator[bytes]:
    try:
        while True:
            part = await asyncio.wait_for(session.send("IO.read", handle=handle, size=1 << 20), STALLED_SECONDS)
            yield base64.b64decode(part["data"]) if part.get("base64Encoded") else part["data"].encode()
            if part["eof"]:
                return
    finally:
        session.send("IO.close", handle=handle)
