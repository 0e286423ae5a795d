"""What people typed in this browser, held in memory only so that it can be kept out of what agents read."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from handover.host.cdp import replies_within
from handover.host.page import masking
from handover.host.page.closed_roots import ClosedRoots
from handover.host.page.probe import Frame, Probe, value_of
from handover.host.page.prompts import Prompts
from handover.protocol.host import Json, Lease

MAX_REMEMBERED = 500


@dataclass
class Secret:
    value: str = field(repr=False)
    origin: str
    # A password, code or card number is hidden wherever it shows. Other typing, such as a user
    # name, is hidden in its field and in URLs: pages repeat it as ordinary content.
    credential: bool


class Secrets:
    def __init__(self, probe: Probe, prompts: Prompts, closed_roots: ClosedRoots) -> None:
        self._closed_roots = closed_roots
        self._probe = probe
        self._prompts = prompts
        self._hold: Lease | None = None
        self._secrets: dict[object, Secret] = {}
        self._copied = False
        probe.on("typed", self._typed)
        probe.on("copied", self._clipboard_used)
        probe.on("clipboard", self._clipboard_used)

    def __bool__(self) -> bool:
        return bool(self._secrets)

    def remember(self, key: object, secret: Secret) -> None:
        self._secrets.pop(key, None)
        if secret.value:
            self._secrets[key] = secret
        if len(self._secrets) > MAX_REMEMBERED:
            del self._secrets[next(iter(self._secrets))]

    def in_text(self, text: str) -> str:
        return masking.mask_text(text, self._credentials())

    def in_json(self, text: str) -> str:
        return masking.mask_json(text, self._credentials()) if self._secrets else text

    def in_url(self, url: str) -> str:
        return self.in_text(masking.mask_parameters(url, {secret.value for secret in self._secrets.values()}))

    def masker(self) -> Callable[[str], str]:
        """`in_text` as of now, for use in another thread."""
        return partial(masking.mask_text, secrets=self._credentials())

    def begin_hold(self, lease: Lease) -> None:
        if self._hold is None or self._hold.holder != lease.holder:
            for frame in self._probe.frames():
                frame.call("beginHold")
        self._hold = lease

    async def end_hold(self) -> None:
        if self._copied:  # Empty the clipboard, or the agent could paste what the person copied.
            for frame in self._probe.frames():
                if frame.id == frame.tab.id:
                    frame.evaluate("probe.emptyClipboard()", as_gesture=True)
        if self._hold:
            await self._closed_roots.finish()  # The person may have just typed in one that is still being looked for.
            await self._in_every_frame("probe.markTyped();" if self._hold.hold.secret_typing else "", text=True)
        self._hold, self._copied = None, False

    def guard_history(self) -> None:
        """Note which frames still hold a secret. If their form is sent later, the history is dropped again."""

        def answered(frame: Frame, reply: asyncio.Future[Json]) -> None:
            if not reply.exception() and value_of(reply.result()) is False:
                frame.tab.private_frames.discard(frame.id)

        for frame in self._probe.frames():
            frame.tab.private_frames.add(frame.id)
            reply = frame.call("holdsSecret", bool(self._hold and self._hold.hold.secret_typing))
            reply.add_done_callback(partial(answered, frame))

    async def wipe(self) -> None:
        await self._in_every_frame(after="probe.wipe()")

    async def conceal(self, *, text: bool) -> None:
        """Cover the secret fields. With `text`, also any other text on the page that repeats a secret."""
        await self._in_every_frame(text=text)

    async def _in_every_frame(self, before: str = "", after: str = "", *, text: bool = False) -> None:
        replies = [
            frame.evaluate(f"{before}probe.conceal({json.dumps(self.typed_on(frame))}, {json.dumps(text)});{after}")
            for frame in self._probe.frames()
        ]
        # A dialog stops a page's scripts. These run as soon as it closes, ahead of the agent's next call.
        if not self._prompts.dialog_open:
            await replies_within(*replies)

    def _credentials(self) -> set[str]:
        return {secret.value for secret in self._secrets.values() if secret.credential}

    def typed_on(self, frame: Frame) -> list[str]:
        """The secrets that were typed on this frame's origin.

        No others are sent to it, so none enters another site's process.
        """
        return [
            secret.value
            for secret in self._secrets.values()
            if secret.credential and secret.origin == frame.origin and len(secret.value) >= masking.SHORTEST
        ]

    def _clipboard_used(self, frame: Frame, report: Json) -> None:
        self._copied = self._hold is not None

    def _typed(self, frame: Frame, report: Json) -> None:
        if self._hold and (report["credential"] or self._hold.hold.secret_typing):
            key = (frame.session.id, frame.context, frame.tab.documents, report["field"])
            self.remember(key, Secret(report["value"], frame.origin, report["credential"]))
