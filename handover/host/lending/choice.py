"""The sites that one browser meets while people have it, and which of them are lent to the agent.

Somebody who signs in to a portal through an identity provider has not agreed to lend their mail. So the agent gets the
sites where the sign-in began and ended, and any other only if the holder ticks it.
"""

import asyncio

from handover.host.cdp import CdpError, Session
from handover.host.lending.arrivals import Start
from handover.host.login.cookies import read_cookies
from handover.host.page.probe import Frame, Probe
from handover.host.page.tabs import Tab, Tabs
from handover.lib.background import BackgroundTasks
from handover.protocol import limits
from handover.protocol.addresses import origin, site_of_url
from handover.protocol.host import Json
from handover.protocol.logins.entries import content_of, site_of
from handover.protocol.sealing import Typing

LOOK_SECONDS = 0.5
PATIENCE = 20  # seconds for the cookies to be read. Without them no hold can begin or end.


class Visit:
    """What has happened in the browser since people got it."""

    def __init__(self, start: Start | None, cookies: Json, tabs: dict[Tab, str]) -> None:
        self.start = start  # If the tab was blank, it is the first site that is asked for.
        self.cookies_before = self.cookies = cookies
        self.tabs_before = tabs  # with their addresses
        self.is_a_sign_in = False
        self.password_sites: set[str] = set()  # where a person has typed one
        self.ticked: set[str] = set()
        self.credential: Typing | None = None  # If one was typed, it says what is lent, and no holder does.
        self.password_site = ""  # the site that got the credential's password
        # Only what the front tab talks to counts, so that a login which the agent has in another tab is left alone.
        self.reached: set[str] = set()
        self.shown: set[str] = set()  # sites that were a tab's own page
        self.origins: set[str] = set()  # of pages and frames
        self.storing: set[str] = set()  # sites that wrote to localStorage or sessionStorage

    @property
    def changed_cookies(self) -> list[str]:
        before, now = self.cookies_before, self.cookies
        return [key for key in before | now if content_of(key, before.get(key)) != content_of(key, now.get(key))]

    @property
    def sites(self) -> set[str]:
        """Those at which somebody may have signed in."""
        changed = {*map(site_of, self.changed_cookies), *self.storing}
        return (self.reached & changed | self.shown | self.password_sites) - {""}

    def lent(self, last_site: str) -> set[str]:
        usual = (self.start or Start("")).sites(last_site=last_site)
        if self.credential:
            return self.credential.lends(
                usual, first_site=self.start.site if self.start else "", password_site=self.password_site
            )
        return usual | self.ticked


class Lending:
    def __init__(self, tabs: Tabs, probe: Probe) -> None:
        self.visit: Visit | None = None
        self.looking = BackgroundTasks()
        self._tabs = tabs
        self._described: Json | None = None
        self._holder: int | None = None
        tabs.pipe.on("Network.requestWillBeSent", self._requested)
        for event in ("Added", "Updated"):
            tabs.pipe.on(f"DOMStorage.domStorageItem{event}", self._stored)
        tabs.on_session.append(lambda session: self.visit and session.send("DOMStorage.enable"))
        tabs.on_visit.append(self._visited)
        tabs.on_persons_input.append(self._note_front_page)
        probe.on("typed", self._typed)

    @property
    def front_site(self) -> str:
        return site_of_url(self._tabs.active.url) if self._tabs.active else ""

    @property
    def may_be_at_a_provider(self) -> bool:
        """Whether the front tab is at a site that got a password, and that nobody asked to be signed in to."""
        if not (visit := self.visit) or visit.credential:
            return False
        return self.front_site in visit.password_sites - (visit.start or Start("")).sites(last_site="")

    async def begin(self, start: Start | None) -> Visit:
        for target in self._tabs.targets():
            target.session.send("DOMStorage.enable")
        self.visit = Visit(start, await self._cookies(), {tab: tab.url for tab in self._tabs})
        self.looking.every(LOOK_SECONDS, self._follow)
        return self.visit

    def note_holder(self, holder: int | None) -> None:
        """A tick is its holder's own, and nobody else sees it."""
        if self.visit and holder != self._holder:
            self.visit.ticked.clear()
        self._holder = holder

    async def end(self) -> None:
        self.visit = None
        await self.looking.stop()

    async def look(self, visit: Visit) -> None:
        """Raises CdpError or TimeoutError if the cookies cannot be read."""
        visit.cookies = await self._cookies()

    async def _cookies(self) -> Json:
        async with asyncio.timeout(PATIENCE):
            return await read_cookies(self._tabs.pipe)

    async def _follow(self) -> None:
        """Nothing reports a cookie that a script sets."""
        if (visit := self.visit) and visit.is_a_sign_in and visit.reached - visit.sites:
            try:
                await self.look(visit)
            except (CdpError, TimeoutError):
                return
        if self.describe() != self._described:
            self._described = self.describe()
            self._tabs.changed()

    def describe(self) -> Json | None:
        """For the holder, if there is more to say than that the agent gets the site that it asked about."""
        if not (visit := self.visit) or not visit.is_a_sign_in:
            return None
        lent, front = visit.lent(self.front_site), self.front_site
        is_passing_through = visit.start and front not in {*visit.start.sites(last_site=""), *visit.start.came_by}
        here = front if is_passing_through and front in lent - visit.ticked and not visit.credential else ""
        certain = lent - visit.ticked - {here}
        others = set() if visit.credential else visit.sites - certain - {here}
        if not here and len(certain) + len(others) < 2:
            return None
        listed = sorted(others, key=lambda site: (site not in visit.shown, site))[: limits.SITES_NAMED]
        return {
            "sites": sorted(certain),
            "if_done_here": here,
            "others": [{"site": each, "lent": each in lent} for each in listed],
        }

    def tick(self, site: str, lent: bool) -> None:
        if (visit := self.visit) and not visit.credential:
            visit.ticked = visit.ticked | ({site} & visit.sites) if lent else visit.ticked - {site}
            self._tabs.changed()

    def _requested(self, session: Session, event: Json) -> None:
        if not (visit := self.visit) or not (target := self._tabs.target(session)):
            return
        if target.tab is self._tabs.active or target.tab not in visit.tabs_before:
            url = event["request"]["url"]
            visit.reached.add(site_of_url(url))
            if event.get("type") == "Document":
                visit.origins.add(origin(url))
                if not visit.start and event.get("frameId") == target.tab.id:
                    visit.start = Start(site_of_url(url))

    def _visited(self, tab: Tab) -> None:
        if tab is self._tabs.active:
            self._note_front_page()

    def _note_front_page(self) -> None:
        if (visit := self.visit) and (tab := self._tabs.active):
            visit.shown.add(self.front_site)
            visit.reached.add(self.front_site)
            visit.origins.add(origin(tab.url))

    def _stored(self, _: Session, event: Json) -> None:
        storage = event["storageId"]
        # What a frame stores inside another site has a ^ in its key, and its own site's pages never see it.
        if self.visit and "^" not in storage["storageKey"]:
            self.visit.storing.add(site_of_url(storage["storageKey"]))

    def _typed(self, frame: Frame, report: Json) -> None:
        if (visit := self.visit) and report["role"] == "password":
            visit.is_a_sign_in = True
            visit.password_sites.add(site_of_url(frame.origin))
            visit.reached.add(site_of_url(frame.origin))
            visit.origins.add(frame.origin)
