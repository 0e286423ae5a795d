"""The agent's browser: a Chromium with the tools, approvals and a replay, which people can also hold as it is."""

from collections.abc import Callable
from functools import partial

from handover.host.agent.work import AgentsWork
from handover.host.approvals.waiting import Approvals
from handover.host.browser import Browser
from handover.host.lending.choice import Lending
from handover.host.lending.taking_back import OrdinaryLending
from handover.host.login.live import LiveLogin
from handover.host.replay.pictures import Photographer
from handover.host.replay.recorder import Recorder
from handover.host.sealed.exposure import Exposure
from handover.host.space_files import attach_files
from handover.host.tools.memory import ToolMemory
from handover.host.viewer.browser_view import BrowserView
from handover.protocol.host import Lease, Observer


class AgentsBrowser:
    def __init__(
        self, browser: Browser, login: LiveLogin | None, observer: Observer, lease: Callable[[], Lease]
    ) -> None:
        tabs, probe, space = browser.tabs, browser.probe, lease().space
        self.browser, self.login = browser, login
        # On a single machine, the file store is beside the spaces' folders unless HANDOVER_FILES has moved it.
        stored_in = browser.runtime.config.folder.with_name("files") / space
        self.files, pdfs = attach_files(browser, observer, lease, is_sealed=False, stored_in=stored_in)
        self.files.start()

        self.exposure = Exposure(probe, browser.prompts, browser.closed_roots, observer, lease)
        self.view = BrowserView(browser, self.files, sites := Lending(tabs, probe), self.exposure)
        self.lending = OrdinaryLending(browser, sites, login)

        self.approvals = Approvals(browser.network.gate, tabs, browser.secrets, browser.requests, observer, lease)
        self.recorder = Recorder(tabs, probe, Photographer(browser), partial(observer.stepped, space))
        tools = ToolMemory(browser, self.files, pdfs, self.approvals, self.recorder)
        self.work = AgentsWork(tools, partial(observer.removed, space))
