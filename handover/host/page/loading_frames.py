"""Which frames are loading. `Tab` knows that only of its top frame."""

import time

from handover.host.page.tabs import Tabs
from handover.protocol.host import Json

PATIENCE = 3  # from when the frame began to load, so that one which never finishes does not slow every read


class LoadingFrames:
    def __init__(self, tabs: Tabs) -> None:
        self._awaited_until: dict[str, float] = {}
        tabs.pipe.on("Page.frameStartedLoading", lambda _, event: self._began(event))
        tabs.pipe.on("Page.frameStoppedLoading", lambda _, event: self._awaited_until.pop(event["frameId"], None))

    def awaited_until(self, frame_ids: list[str]) -> float:
        return max((self._awaited_until.get(id, 0) for id in frame_ids), default=0)

    def _began(self, event: Json) -> None:
        now = time.monotonic()
        self._awaited_until = {id: until for id, until in self._awaited_until.items() if until > now}
        self._awaited_until[event["frameId"]] = now + PATIENCE
