"""A browser's way to the network under its space's rules, and why a page did not get through."""

import contextlib
from collections.abc import Callable, Iterator

from handover.host.approvals.gate import Gate
from handover.host.egress import certificates
from handover.host.egress.proxy import Proxy
from handover.host.page.tabs import Tab
from handover.host.page.traffic.requests import Requests
from handover.protocol.errors import Problem


class Network:
    def __init__(self, proxy: Proxy, gate: Gate, requests: Requests) -> None:
        self.proxy, self.gate, self._requests = proxy, gate, requests
        self.on_refusal: list[Callable[[str, Problem], object]] = []

    @contextlib.contextmanager
    def reporting_refusal(self, address: str) -> Iterator[None]:
        """For the check of an address that keeps a navigation from starting, and so leaves no trace in a tab."""
        try:
            yield
        except Problem as problem:
            for listener in self.on_refusal if problem.code == "address_blocked" else ():
                listener(address, problem)
            raise

    def problem_of(self, tab: Tab) -> str:
        """Why the tab's page could not be loaded, or what it could not do."""
        if failure := self.proxy.failure(tab.url):
            return failure.cause
        if cause := certificates.explain(tab.load_error, tab.url):
            return cause
        if scheme := self._requests.app_link:
            return f"The page tried to open an app ({scheme[:30]}:). A space has none: look for a way in the browser."
        return self.gate.problem

    def forget_problems(self) -> None:
        """Whoever drives has been told of them."""
        self._requests.app_link = self.gate.problem = ""
