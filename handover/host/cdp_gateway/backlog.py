"""The events that a client missed during a hold: enough to find its pages again, but nothing of what the person did."""

from handover.protocol.addresses import origin
from handover.protocol.host import Json

KEPT = {
    *("Target.attachedToTarget", "Target.detachedFromTarget", "Target.targetCreated", "Target.targetDestroyed"),
    *("Target.targetInfoChanged", "Target.targetCrashed", "Inspector.detached", "Inspector.targetCrashed"),
    *("Page.frameAttached", "Page.frameDetached", "Page.frameNavigated", "Page.navigatedWithinDocument"),
    *("Page.frameStartedLoading", "Page.frameStoppedLoading", "Page.lifecycleEvent", "Page.loadEventFired"),
    *("Page.domContentEventFired", "Page.javascriptDialogOpening", "Page.javascriptDialogClosed"),
    "DOM.documentUpdated",
}
# Only the newest of these matters, and a page can send them without end.
SUPERSEDED = ("Target.targetInfoChanged", "Page.navigatedWithinDocument")
MAX_EVENTS = 20_000


class Backlog:
    def __init__(self) -> None:
        self._events: dict[object, Json] = {}

    @property
    def overflowing(self) -> bool:
        return len(self._events) > MAX_EVENTS

    def add(self, event: Json) -> None:
        method, params, session = event["method"], event["params"], event.get("sessionId")
        key: object = object()
        if method in SUPERSEDED:
            key = (method, session, params.get("frameId") or params["targetInfo"]["targetId"])
        elif method == "Page.javascriptDialogOpening":
            key = ("dialog", session)
        elif method == "Page.javascriptDialogClosed":
            if self._events.pop(("dialog", session), None):
                return
            params["userInput"] = ""
        self._events.pop(key, None)
        self._events[key] = event

    def events(self) -> list[Json]:
        events = without_passing_targets(list(self._events.values()))
        cut_past_addresses(events)
        return events


def target_of(event: Json) -> str | None:
    params = event["params"]
    return params["targetInfo"]["targetId"] if "targetInfo" in params else params.get("targetId")


def without_passing_targets(events: list[Json]) -> list[Json]:
    """Leave out a popup or frame that opened and closed. A client would try to set it up, and wait for ever."""

    def sessions(method: str) -> set[str]:
        return {event["params"]["sessionId"] for event in events if event["method"] == method}

    def targets(method: str) -> set[str | None]:
        return {target_of(event) for event in events if event["method"] == method}

    came = sessions("Target.attachedToTarget")
    passing_sessions = came & sessions("Target.detachedFromTarget")
    passing_targets = targets("Target.targetCreated") & targets("Target.targetDestroyed")
    return [
        event
        for event in events
        if event.get("sessionId") not in came
        and event["params"].get("sessionId") not in passing_sessions
        and target_of(event) not in passing_targets
    ]


def cut_past_addresses(events: list[Json]) -> None:
    """An address that is no longer showing is cut to its origin: a redirect's may hold a code or a token."""
    later_frames: set[tuple[str | None, str]] = set()
    replaced_pages: set[str | None] = set()
    latest_targets: dict[str, Json] = {}
    for event in reversed(events):
        method, params, session = event["method"], event["params"], event.get("sessionId")
        if info := params.get("targetInfo"):
            latest = latest_targets.setdefault(info["targetId"], info)
            info.update(url=latest["url"], title=latest["title"])
        elif method == "Target.targetDestroyed" or (method == "Target.detachedFromTarget" and "targetId" in params):
            latest_targets.setdefault(params["targetId"], {"url": "", "title": ""})
            replaced_pages.add(params.get("sessionId"))
        elif method == "Page.frameDetached":
            later_frames.add((session, params["frameId"]))
        elif method in ("Page.frameNavigated", "Page.navigatedWithinDocument"):
            frame = params.get("frame", params)
            id = frame.get("id") or frame["frameId"]
            if (session, id) in later_frames or session in replaced_pages:
                frame["url"] = origin(frame["url"]) + "/" if origin(frame["url"]) else "about:blank"
                frame.pop("urlFragment", None)
                frame.pop("unreachableUrl", None)
            later_frames.add((session, id))
            if method == "Page.frameNavigated" and "parentId" not in frame:
                replaced_pages.add(session)
