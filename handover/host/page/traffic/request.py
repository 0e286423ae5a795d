"""One request of a page, and how long it is worth waiting for."""

import math
import re
import time
from dataclasses import dataclass

from handover.host.cdp import Session
from handover.host.page.tabs import Tab
from handover.protocol.host import Json

FETCHES = ("XHR", "Fetch")
# The kinds of request that change what a page says. Pictures and fonts do not, and sockets never end.
AWAITED = ("Document", *FETCHES, "Script", "Stylesheet")
# A script's GET that is open for longer than this is waiting for news, and may never end.
LONG_POLL_SECONDS = 2
# A request that the page repeats by itself within this many seconds is a poll, whatever the agent does meanwhile.
POLL_GAP = 1
SAME_BURST = 0.05


@dataclass(eq=False)
class Request:
    tab: Tab
    session: Session
    type: str
    began: float
    action: int  # the number of the agent's latest action when it began
    patience_ends: float = math.inf
    method: str = ""
    url: str = ""  # This is empty for one that only stands for something that Chromium is about to announce.
    page: str = ""  # its tab's address when it began
    ended: float = 0
    ended_in_action: int = 0
    status: int = 0
    error: str = ""
    length: int | None = None
    is_poll: bool = False
    is_file: bool = False

    @property
    def awaited_until(self) -> float:
        """How long the tool that caused it waits for it."""
        return self.patience_ends if self.type in AWAITED and not self.is_poll else 0

    @property
    def is_activity(self) -> bool:
        """Whether it shows that the page is at work. A poll does too, since a sign-in may be waiting on one."""
        return bool(self.url) and self.type in ("Document", *FETCHES, "Script")

    @property
    def active_until(self) -> float:
        """How long it keeps the page from being quiet. Chromium reports no end for an answer that is never read."""
        if not self.is_activity or (self.type in FETCHES and self.status):
            return 0
        return self.began + LONG_POLL_SECONDS if self.type in FETCHES and self.method == "GET" else math.inf

    @property
    def may_sign_in(self) -> bool:
        """Whether it is for a page or sends something, and is still under way."""
        return self.type != "Script" and self.active_until == math.inf

    def wait_at_most(self, seconds: float) -> None:
        self.patience_ends = time.monotonic() + seconds

    def likeness(self, event: Json) -> int:
        """A poll is the same request from the same place in the script, but for numbers such as a time or a cursor."""
        calls = event["initiator"].get("stack", {}).get("callFrames", ())
        place = tuple((call["url"], call["lineNumber"], call["columnNumber"]) for call in calls)
        words = re.sub(r"\d+", "", f"{self.url.partition('?')[0]} {event['request'].get('postData', '')}")
        return hash((self.tab.id, self.tab.documents, self.method, words, place))

    def repeats(self, last: "Request") -> bool:
        """Whether it is a poll, given the last request with the same likeness."""
        if last.ended:
            unprompted, recent = last.ended_in_action == self.action, self.began - last.ended < POLL_GAP
        else:
            unprompted, recent = last.action == self.action and self.began - last.began > SAME_BURST, True
        return recent and (unprompted or last.is_poll)
