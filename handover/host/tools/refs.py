"""Refs. Each stands for one element while that is on its page and shows the same record, and for no other.

snapshots/refs.js numbers the elements of one document. Here each that the agent is shown gets a number of the space's.
"""

import contextlib
import itertools
import json
from dataclasses import dataclass
from typing import NamedTuple

from playwright.async_api import FrameLocator, Locator, Page

from handover.host.browser import Browser
from handover.host.cdp import CdpError, replies_within
from handover.host.page.probe import Frame, value_of
from handover.host.page.tabs import Tab
from handover.host.playwright.driver import REF_ENGINE
from handover.protocol.errors import Problem
from handover.protocol.host import Json

MAX_REFS = 200_000
PLACE_OF = "function () { return placeOf(this) }"


class Place(NamedTuple):
    """Which element of which document."""

    document: str
    id: int


@dataclass(slots=True)
class Element:
    role: str
    place: Place
    name: str = ""


class AnotherRecord(Problem):
    """The page has filled a ref's row with something else."""

    def __init__(self, frame: Frame, item: Place, *, is_all_undone: bool = False) -> None:
        outcome: Json = {"outcome": "not_started"} if is_all_undone else {}
        super().__init__("stale_ref", "That ref's row now shows something else, so it was left alone.", **outcome)
        self.frame, self.item = frame, item


class Found(NamedTuple):
    frame: Frame
    place: Place
    is_in_item: bool  # such as a row, which the page could fill with another record


class Refs:
    def __init__(self, browser: Browser) -> None:
        self._browser = browser
        self._numbers = itertools.count(1)
        self._refs: dict[Place, str] = {}
        self._nodes: dict[str, Element] = {}  # as each was last shown
        self._frames: dict[str, Frame] = {}  # by the key of the document that each showed
        self._owners: dict[str, Place] = {}  # the <iframe> of each frame, by the frame's id

    def forget(self) -> None:
        self._refs, self._nodes = {}, {}

    def ref_of(self, node: Element) -> str:
        if (ref := self._refs.get(node.place)) is None:
            ref = self._refs[node.place] = f"e{next(self._numbers)}"
        self._nodes[ref] = Element(node.role, node.place, node.name)
        return ref

    def node_of(self, ref: str) -> Element | None:
        return self._nodes.get(ref)

    def note_document(self, key: str, frame: Frame) -> None:
        """Call this for each reading. It also drops what is known of documents that have gone, and the oldest refs."""
        if key in self._frames and len(self._refs) <= MAX_REFS:
            return
        live = set(self._browser.probe.frames())
        self._frames = {each: shown_in for each, shown_in in self._frames.items() if shown_in in live} | {key: frame}
        self._owners = {id: place for id, place in self._owners.items() if place.document in self._frames}
        kept = [(place, ref) for place, ref in self._refs.items() if place.document in self._frames]
        self._refs = dict(kept[-MAX_REFS // 2 :] if len(kept) > MAX_REFS else kept)
        self._nodes = {ref: self._nodes[ref] for ref in self._refs.values()}

    async def frame_of(self, tab: Tab, place: Place) -> Frame | None:
        if place.document not in self._frames:
            frames = self._browser.probe.frames(tab)
            replies = await replies_within(
                *(self._browser.probe.evaluate_for_tools(frame, "documentKey") for frame in frames)
            )
            for frame, reply in zip(frames, replies, strict=True):
                if value_of(reply) == place.document:
                    self.note_document(place.document, frame)
        return self._frames.get(place.document)

    async def owner_of(self, frame_id: str, parent: Frame) -> Place | None:
        """The <iframe> that shows this frame."""
        if frame_id not in self._owners and (world := self._browser.probe.tool_context(parent)):
            with contextlib.suppress(CdpError):
                send = parent.session.send
                owner = (await send("DOM.getFrameOwner", frameId=frame_id))["backendNodeId"]
                id = (await send("DOM.resolveNode", backendNodeId=owner, executionContextId=world))["object"][
                    "objectId"
                ]
                asking = send("Runtime.callFunctionOn", objectId=id, functionDeclaration=PLACE_OF, returnByValue=True)
                send("Runtime.releaseObject", objectId=id)
                if found := value_of(await asking):
                    self.note_document(found[0], parent)
                    self._owners[frame_id] = Place(*found)
        return self._owners.get(frame_id)

    async def place_of(self, tab: Tab, ref: str) -> Found:
        """Where a ref's element is. Raises `stale_ref` unless it is on the page of this tab now."""
        place = node.place if (node := self._nodes.get(ref)) else None
        frame = self._frames.get(place.document) if place else None
        if not place or not frame or frame not in self._browser.probe.frames():
            raise Problem("stale_ref", f"{ref} is not a ref of this page, or a person has had the controls since.")
        if frame.tab is not tab:
            index = list(self._browser.tabs).index(frame.tab)
            raise Problem("stale_ref", f"{ref} is in tab {index}, which is not in front. Select that with tabs.")
        return await self.confirm(frame, place)

    async def confirm(self, frame: Frame, place: Place) -> Found:
        with contextlib.suppress(CdpError):
            if state := value_of(
                await self._browser.probe.evaluate_for_tools(frame, f"stateOfRef(...{json.dumps(place)})")
            ):
                if state["changed"]:
                    raise AnotherRecord(frame, Place(*state["changed"]))
                return Found(frame, place, state["is_in_item"])
        raise gone()

    async def locate(self, tab: Tab, frame: Frame, place: Place) -> Locator:
        owners: list[Place] = []
        while frame.id != tab.id:
            parent = next(
                (each for each in self._browser.probe.frames(tab) if each.id == tab.frames.get(frame.id)), None
            )
            if not parent or not (owner := await self.owner_of(frame.id, parent)):
                raise gone()
            frame, owners = parent, [owner, *owners]
        inside: Page | FrameLocator = await self._browser.playwright.page(tab)
        for owner in owners:
            inside = inside.locator(selector_for(owner)).content_frame
        return inside.locator(selector_for(place))


def selector_for(place: Place) -> str:
    return f"{REF_ENGINE}={place.document}_{place.id}"


def gone() -> Problem:
    return Problem("stale_ref", "That element is no longer on the page.")
