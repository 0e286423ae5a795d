"""Tells the audit trail which pages a space went to, and which the network rules kept it from."""

import asyncio
from collections.abc import Callable

from handover.host.network import Network
from handover.host.page.secrets.secrets import Secrets
from handover.host.page.tabs import Tab, Tabs
from handover.lib.background import BackgroundTasks
from handover.protocol.addresses import origin, recordable, without_query
from handover.protocol.errors import Problem
from handover.protocol.host import Lease, Observer

# A page can change its address many times a second. The audit trail takes this many for each second.
VISITS_A_SECOND = 10


class Visits:
    def __init__(
        self, tabs: Tabs, network: Network, secrets: Secrets, observer: Observer, lease: Callable[[], Lease]
    ) -> None:
        self.reports = BackgroundTasks()
        self._network, self._secrets, self._observer, self._lease = network, secrets, observer, lease
        self._last: dict[str, str] = {}  # by tab
        self._current_second = self._visits_this_second = 0
        tabs.on_visit.append(self._visited)
        network.on_refusal.append(self._refused)

    def watch_sealed(self, tabs: Tabs, network: Network) -> None:
        """Nothing is recorded of a sealed browser but the origins that were refused, which an admin needs to mend."""

        def visited(tab: Tab) -> None:
            if refusal := refusal_of(network, tab):
                self._refused(origin(tab.url), refusal)

        tabs.on_visit.append(visited)

    def _visited(self, tab: Tab) -> None:
        url = self._secrets.everywhere_in(without_query(tab.url))
        if refusal := refusal_of(self._network, tab):
            # Chromium loads its error page again now and then, which is no new attempt.
            if self._last.get(tab.id) != (seen := f"refused {self._lease().epoch} {url}"):
                self._last[tab.id] = seen
                self._refused(tab.url, refusal)
        elif origin(tab.url) and self._last.get(tab.id) != url and self._has_room():
            self._last[tab.id] = url
            self.reports.start(self._observer.visited(self._lease(), url))

    def _refused(self, address: str, refusal: Problem) -> None:
        if self._has_room():
            url = self._secrets.everywhere_in(recordable(address))
            self.reports.start(self._observer.refused(self._lease(), url, refusal.extra.get("rule", "scheme")))

    def _has_room(self) -> bool:
        second = int(asyncio.get_running_loop().time())
        if second != self._current_second:
            self._current_second, self._visits_this_second = second, 0
        self._visits_this_second += 1
        return self._visits_this_second <= VISITS_A_SECOND


def refusal_of(network: Network, tab: Tab) -> Problem | None:
    failure = network.proxy.failure(tab.url)
    return failure if failure and failure.code == "address_blocked" else None
