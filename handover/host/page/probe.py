"""The probe is the host's own script, which runs in an isolated world of every frame.

This calls it and hears from it.
"""

import asyncio
import json
import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from handover.host.cdp import CdpError, Session, replies_within
from handover.host.page.tabs import Tab, Tabs, Target
from handover.protocol import words
from handover.protocol.host import Json

WORLD = "handover"
BINDING = "handoverReport"


# The name of the events that pass between the probe and the script in the page's own world.
CHANNEL = secrets.token_hex(8)


def script(*names: str, categories: Iterable[str] = (), first: str = "", last: str = "") -> str:
    """One script from these files of `host/`, each of which lies beside the Python that calls it.

    It can match text with these `categories` of words. `first` and `last` are statements around the files.
    """
    host = Path(__file__).parents[1]
    if categories:
        first, names = f"{first}const WORDS = {words.for_scripts(categories)};", ("page/words", *names)
    parts = [(host / f"{name}.js").read_text("utf-8") for name in names]
    return "\n".join(["(() => {", f'const CHANNEL = "{CHANNEL}";', first, *parts, last, "})();"])


def addition(*names: str, categories: Iterable[str]) -> str:
    """A part of the probe that most pages never need, for `Frame.load`. It may use the names in LENT."""
    return script(*names, categories=categories, first=f"const {{ {', '.join(LENT)} }} = probe.lent;")


LENT = (
    "allRoots",
    "listen",
    "report",
    "textFields",
    "focusedElement",
    "personsFields",
    "shownPasswords",
    "filledByHost",
    "fieldWords",
    "isCodeField",
    "isPasswordField",
)
SECRET_WORDS = ("password", "secret_code", "card_number", "card_code", "card_date", "card_expiry", "not_secret")
SHARED = ("page/secrets/secret", "page/closed_roots", "page/secrets/copies")
PROBE = script(
    *SHARED,
    "page/dom",
    "page/secrets/guarding",
    "page/secrets/conceal",
    "viewer/hints",
    "page/activity",
    "page/files/paper",
    "page/secrets/kinds",
    "replay/replay",
    categories=(*SECRET_WORDS, "code", "other_code"),
    last=f"probe.lent = {{ {', '.join(LENT)} }};",
)
# This runs in the isolated world in which Playwright carries out the tools.
TOOL_SCRIPT = script(
    *SHARED,
    "page/secrets/snapshot_mask",
    "page/secrets/selector_mask",
    *(f"tools/snapshots/{name}" for name in ("refs", "unseen", "colours", "names", "clickable", "controls", "tree")),
    "tools/snapshots/records",
    "tools/snapshots/typeset",
    "tools/text",
    "tools/elements",
    "tools/acting/aiming",
    "tools/acting/choosing",
    "tools/acting/editing",
    "tools/acting/scrolling",
    "tools/acting/values/holding",
    categories=SECRET_WORDS,
)
PAGE_SCRIPT = script("page/prompts/page_apis")


@dataclass(eq=False)
class Frame:
    id: str
    tab: Tab
    session: Session
    origin: str = ""
    context: int | None = None
    worlds: dict[str, int] = field(default_factory=dict)  # the contexts of other isolated worlds, by their names
    additions: set[str] = field(default_factory=set)  # those that its document has been sent

    def evaluate(self, expression: str, *, as_gesture: bool = False) -> asyncio.Future[Json]:
        options = {"contextId": self.context, "returnByValue": True, "awaitPromise": True, "userGesture": as_gesture}
        return self.session.send("Runtime.evaluate", expression=expression, **options)

    def load(self, source: str) -> None:
        """Send an `addition`, once for each document. A call that follows need not wait, since they run in order."""
        if source not in self.additions:
            self.additions.add(source)
            self.evaluate(source)

    def call(self, function: str, *args: Any) -> asyncio.Future[Json]:
        return self.evaluate(f"probe.{function}(...{json.dumps(args)})")


def value_of(reply: Json | None) -> Any:
    return reply["result"].get("value") if reply else None


class Probe:
    def __init__(self, tabs: Tabs) -> None:
        self.tool_worlds: set[str] = set()  # The relay adds the name that Playwright gives its world in each tab.
        self.on_document: list[Callable[[Frame], object]] = []
        # These get a frame and each of its new contexts that runs the host's scripts: the probe's, and the tools'.
        self.on_world: list[Callable[[Frame, int], object]] = []
        self.tabs = tabs
        self._frames: dict[tuple[str | None, str], Frame] = {}
        self._listeners: dict[str, list[Callable[[Frame, Json], object]]] = {}
        tabs.on_session.append(self._prepare)
        tabs.pipe.on("Runtime.executionContextCreated", self._created)
        tabs.pipe.on("Runtime.executionContextDestroyed", lambda s, e: self._drop(s.id, e["executionContextId"]))
        tabs.pipe.on("Runtime.executionContextsCleared", lambda session, _: self._drop(session.id))
        tabs.pipe.on("Target.detachedFromTarget", lambda _, event: self._drop(event["sessionId"]))
        tabs.pipe.on("Runtime.bindingCalled", self._reported)

    def on(self, report: str, listener: Callable[[Frame, Json], object]) -> None:
        self._listeners.setdefault(report, []).append(listener)

    def top_frame(self, target: Target) -> Frame | None:
        frame = self._frames.get((target.session.id, target.id))
        return frame if frame and frame.context else None

    def tool_context(self, frame: Frame) -> int | None:
        return next((id for name, id in reversed(frame.worlds.items()) if name in self.tool_worlds), None)

    def evaluate_for_tools(self, frame: Frame, expression: str) -> asyncio.Future[Json]:
        """In the tools' world. Until Playwright has made that, the probe's answers, and knows none of its names."""
        options = {"contextId": self.tool_context(frame) or frame.context, "returnByValue": True, "awaitPromise": True}
        return frame.session.send("Runtime.evaluate", expression=expression, **options)

    def contexts(self, frame: Frame) -> list[int]:
        return [context for context in (frame.context, self.tool_context(frame)) if context]

    def frames(self, tab: Tab | None = None) -> list[Frame]:
        live = (frame for frame in self._frames.values() if frame.context and self.tabs.target(frame.session))
        return [frame for frame in live if tab in (None, frame.tab)]

    async def fields(self, tab: Tab) -> list[Json]:
        """The text fields in view, placed in the top frame's pixels."""
        frames = self.frames(tab)
        found = []
        for frame, reply in zip(frames, await replies_within(*(f.call("fields") for f in frames)), strict=True):
            if (fields := value_of(reply)) and (corner := await self.corner(frame)):
                found += [field | {"x": field["x"] + corner[0], "y": field["y"] + corner[1]} for field in fields]
        return found

    async def corner(self, frame: Frame) -> tuple[float, float] | None:
        """Where a frame begins, in the top frame's pixels."""
        x = y = 0
        id, session = frame.id, frame.session
        while (target := self.tabs.target(session)) and id != frame.tab.id:
            if id == target.id and target.parent:
                session = target.parent
                continue
            try:
                owner = await session.send("DOM.getFrameOwner", frameId=id)
                box = await session.send("DOM.getBoxModel", backendNodeId=owner["backendNodeId"])
            except CdpError:
                return None
            # The box is relative to the outermost frame of this process.
            x, y, id = x + box["model"]["content"][0], y + box["model"]["content"][1], target.id
        return x, y

    def _prepare(self, session: Session) -> None:
        session.send("Runtime.enable")
        session.send("Runtime.addBinding", name=BINDING, executionContextName=WORLD)
        session.send("Page.addScriptToEvaluateOnNewDocument", source=PROBE, worldName=WORLD, runImmediately=True)
        session.send("Page.addScriptToEvaluateOnNewDocument", source=PAGE_SCRIPT, runImmediately=True)

    def _created(self, session: Session, event: Json) -> None:
        context, target = event["context"], self.tabs.target(session)
        about = context.get("auxData", {})
        if target is None or "frameId" not in about:
            return
        frame = self._frames.setdefault((session.id, about["frameId"]), Frame(about["frameId"], target.tab, session))
        if about.get("isDefault"):
            frame.origin = context["origin"]
        elif context["name"] == WORLD:
            frame.context = context["id"]
            frame.additions.clear()
            for listener in self.on_document:
                listener(frame)
        else:
            frame.worlds[context["name"]] = context["id"]
        if context["id"] in self.contexts(frame):
            for told in self.on_world:
                told(frame, context["id"])

    def _drop(self, session: str | None, context: int | None = None) -> None:
        for key, frame in list(self._frames.items()):
            if key[0] == session and context in (None, frame.context):
                del self._frames[key]

    def _reported(self, session: Session, event: Json) -> None:
        for frame in self._frames.values():
            if frame.session.id == session.id and frame.context == event["executionContextId"]:
                report = json.loads(event["payload"])
                for listener in self._listeners.get(report.pop("type"), ()):
                    listener(frame, report)
                return
