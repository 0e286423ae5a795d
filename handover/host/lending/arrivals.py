"""Where a sign-in begins. An agent often asks for help at an identity provider, to which its site has sent it."""

import weakref
from dataclasses import dataclass, field
from typing import NamedTuple

from handover.host.cdp import Session
from handover.host.page.tabs import Tab, Tabs
from handover.protocol.addresses import site_of_url
from handover.protocol.host import Json

MOST_SITES = 50  # that are remembered of the way to a page


class Start(NamedTuple):
    site: str  # It is empty if a page led here through a redirect, since either end of that may be the provider.
    came_by: tuple[str, ...] = ()  # the sites whose pages led here, since an address was last given

    def sites(self, *, last_site: str) -> set[str]:
        """Where the sign-in began and ended. One that goes back to a site which led to it began at a provider."""
        is_at_a_provider = last_site in self.came_by if last_site else bool(self.came_by)
        return {last_site, "" if is_at_a_provider else self.site} - {""}


@dataclass
class Way:
    """How one tab got to where it is."""

    site: str = ""
    start: Start = field(default_factory=lambda: Start(""))
    asked_for: str = ""  # by the navigation that is under way, before any redirect
    is_pages_doing: bool = False  # That navigation is from a link, a form or a script.


class Arrivals:
    def __init__(self, tabs: Tabs) -> None:
        self._tabs = tabs
        self._ways: weakref.WeakKeyDictionary[Tab, Way] = weakref.WeakKeyDictionary()
        tabs.pipe.on("Page.frameRequestedNavigation", self._wanted_by_page)
        tabs.pipe.on("Network.requestWillBeSent", self._requested)
        tabs.on_visit.append(self._visited)

    def start_of(self, tab: Tab, url: str) -> Start | None:
        """`url` is where the tab is, or is going if that waits for HTTP authentication. A blank tab has no start."""
        if not (site := site_of_url(url)):
            return None
        return way.start if (way := self._way_of(tab)).site == site else Start(site)

    def _way_of(self, tab: Tab) -> Way:
        if tab not in self._ways:
            opened_from = self._ways.get(opener) if (opener := self._tabs.get(tab.opener or "")) else None
            self._ways[tab] = Way(opened_from.site, opened_from.start, is_pages_doing=True) if opened_from else Way()
        return self._ways[tab]

    def _wanted_by_page(self, _: Session, event: Json) -> None:
        if event["disposition"] == "currentTab" and (tab := self._tabs.get(event["frameId"])):
            self._way_of(tab).is_pages_doing = True

    def _requested(self, _: Session, event: Json) -> None:
        is_first_hop = event.get("type") == "Document" and "redirectResponse" not in event
        if is_first_hop and (tab := self._tabs.get(event.get("frameId", ""))):
            self._way_of(tab).asked_for = site_of_url(event["request"]["url"])

    def _visited(self, tab: Tab) -> None:
        if not (site := site_of_url(tab.url)):
            return
        way = self._way_of(tab)
        asked_for, start = way.asked_for or site, way.start
        if way.is_pages_doing and site != way.site:
            start = Start(site if asked_for == site else "", (*start.came_by, start.site, way.site)[-MOST_SITES:])
        elif not way.is_pages_doing and {site, asked_for} != {way.site}:
            start = Start(asked_for)
        self._ways[tab] = Way(site, start)
