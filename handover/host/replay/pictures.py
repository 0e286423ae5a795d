"""A replay's pictures. They are copied from the screen that the live view shows, so the page does no work for them.

Asking Chromium for a screenshot would slow the agent's next call, and undo a CDP client's own viewport.
"""

import asyncio
import contextlib
import hashlib
import io
from dataclasses import dataclass, field

from PIL import Image

from handover.host.browser import Browser
from handover.host.cdp import replies_within
from handover.host.page.probe import Frame, value_of
from handover.host.page.secrets import masking
from handover.host.page.secrets.secrets import Secret, is_on_site_of, keep_latest
from handover.host.page.tabs import Tab
from handover.host.picture.screen import Pixels
from handover.protocol.host import Json

LONGEST_SIDE = 1280
WEBP: Json = {"quality": 45, "method": 2}
GRAB_SECONDS = 1  # This is less than the time for which replay.js keeps guard.
SCREEN_LAG_SECONDS = 0.3
ATTEMPTS = 3

Box = list[float]  # left, top, width and height


@dataclass
class Picture:
    document: tuple[Tab, int]
    size: tuple[int, int]  # of the screen
    pixels: Pixels | None  # until it has been encoded
    key: str = ""
    webp: bytes = b""
    boxes: dict[str, Box] = field(default_factory=dict)  # Where the elements that were last acted on are, by their ids.


class Photographer:
    def __init__(self, browser: Browser) -> None:
        self._browser = browser
        # The agent's own passwords. They are not hidden from the agent, but they are from whoever sees its replay.
        self._agents_secrets: dict[object, Secret] = {}
        self._last, self._encoding = ("", b""), asyncio.Lock()

    def note_typing(self, frame: Frame, report: Json) -> None:
        # A page that empties the field, as after it has sent the form, may still repeat the password.
        if report["credential"] and report["value"]:
            secret = Secret(report["value"], frame.origin, credential=True)
            keep_latest(self._agents_secrets, (frame, report["field"]), secret)

    def secrets_on(self, frame: Frame) -> list[str]:
        own = [each.value for each in self._agents_secrets.values() if is_on_site_of(each.origin, frame)]
        return self._browser.secrets.typed_on(frame) + masking.long_enough(own)

    def masked(self, text: str, page: str) -> str:
        own = {each.value for each in self._agents_secrets.values()}
        return masking.mask_text(self._browser.secrets.in_text(text, page=page), own)

    async def cover_and_take(self) -> Picture | None:
        """The front tab. There is none if its page does not answer, or keeps uncovering a secret."""
        browser = self._browser
        for _ in range(ATTEMPTS):
            tab = await browser.tabs.front()
            document, frames = (tab, tab.documents), browser.probe.frames(tab)
            if browser.prompts.dialog_open:
                return None
            await browser.closed_roots.reveal(frames)
            replies = await replies_within(*(frame.call("beforePicture", self.secrets_on(frame)) for frame in frames))
            states = {
                frame.id: state for frame, reply in zip(frames, replies, strict=True) if (state := value_of(reply))
            }
            silent = [frame for frame in frames if frame.id not in states]
            if tab.id not in states or any(self.secrets_on(f) or browser.secrets.may_show_in(f) for f in silent):
                return None
            if all(state["is_covered"] for state in states.values()):
                if picture := await self.take(document):
                    picture.boxes = {id: box for state in states.values() for id, box in state["boxes"].items()}
                return picture
            await asyncio.sleep(SCREEN_LAG_SECONDS)
        return None

    async def take(self, document: tuple[Tab, int]) -> Picture | None:
        """For a document whose script keeps guard over its secrets. There is none if another has taken its place."""
        tab, pixels = document[0], None
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(GRAB_SECONDS):
                pixels = await self._browser.runtime.screen.grab()
        for frame in self._browser.probe.frames(tab):
            frame.call("afterPicture")
        if pixels is None or self._browser.tabs.active is not tab or document != (tab, tab.documents):
            return None
        return Picture(document, (pixels.shape[1], pixels.shape[0]), pixels)

    async def encode(self, picture: Picture) -> None:
        """This is apart from taking it, so that it can wait until the agent's call has returned."""
        async with self._encoding:
            if picture.pixels is not None:
                self._last = await asyncio.to_thread(encoded, picture.pixels, self._last)
                (picture.key, picture.webp), picture.pixels = self._last, None

    async def on_screen(self, box: Box, frame: Frame, view: Json) -> Box | None:
        """Where a box of this frame is on the screen. `view` is the frame's own, and serves only for a top frame."""
        probe, corner = self._browser.probe, (0.0, 0.0)
        if frame.id != frame.tab.id:
            tops = (each.call("view") for each in probe.frames(frame.tab) if each.id == frame.tab.id)
            corner, *views = await replies_within(asyncio.ensure_future(probe.corner(frame)), *tops)
            if not corner or not (view := value_of(next(iter(views), None))):
                return None
        window = view["window"] if self._browser.runtime.has_other_windows else (0, 0)
        start = [(box[axis] + corner[axis] - view["offset"][axis]) * view["scale"] + window[axis] for axis in (0, 1)]
        return [*start, box[2] * view["scale"], box[3] * view["scale"]]


def encoded(pixels: Pixels, last: tuple[str, bytes]) -> tuple[str, bytes]:
    """A key and a WebP file. Most reads leave the screen as it was, and then the last ones serve again."""
    if (key := hashlib.sha256(pixels.data).hexdigest()[:32]) == last[0]:
        return last
    image, webp = Image.frombuffer("RGB", pixels.shape[::-1], pixels.data, "raw", "BGRX", 0, 1), io.BytesIO()  # type: ignore[arg-type]
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE), Image.Resampling.HAMMING)
    image.save(webp, "WEBP", **WEBP)
    return key, webp.getvalue()


def as_fractions(box: Box, size: tuple[int, int]) -> Box | None:
    """The part of a box that is on the screen."""
    left, top = max(box[0], 0), max(box[1], 0)
    width, height = min(box[0] + box[2], size[0]) - left, min(box[1] + box[3], size[1]) - top
    if width <= 0 or height <= 0:
        return None
    return [round(value / size[index % 2], 4) for index, value in enumerate((left, top, width, height))]
