"""What sites may use: the location, notifications and so on. A site's request becomes a prompt for whoever drives.

Chromium's own prompt is outside the page, where neither side could answer it, so the browser is started with it off.
prompts/page_apis.js holds the site's call back until there is an answer.
"""

import asyncio

from handover.host.page.probe import Frame, Probe
from handover.host.page.prompts.prompts import PERMISSION, Answer, Prompt, Prompts
from handover.host.page.tabs import Tabs
from handover.protocol.addresses import origin
from handover.protocol.host import Json
from handover.protocol.options import PERMISSIONS

EVERY_ORIGIN = ""
MAX_REMEMBERED = 500


class Permissions:
    def __init__(self, tabs: Tabs, probe: Probe, prompts: Prompts) -> None:
        self._tabs = tabs
        self._probe = probe
        self._prompts = prompts
        # The probe reads the clipboard, so that it can give the person what a page's Copy button put there.
        self._decided = {(EVERY_ORIGIN, "clipboard-read"): True}
        self._asking: dict[tuple[str, str], Prompt] = {}
        probe.on("permission", self._requested)

    async def grant_everywhere(self, names: list[str]) -> None:
        self._decided |= {(EVERY_ORIGIN, name): True for name in names}
        await asyncio.gather(*self.apply())

    def apply(self) -> list[asyncio.Future[Json]]:
        """Tell the browser every decision. A CDP client can undo them, even just by disconnecting."""
        return [self._set(site, name, allowed) for (site, name), allowed in self._decided.items()]

    def _set(self, site: str, name: str, allowed: bool) -> asyncio.Future[Json]:
        setting = {
            "permission": {"name": name},
            "setting": "granted" if allowed else "denied",
        } | self._tabs.pipe.context
        return self._tabs.pipe.root.send("Browser.setPermission", **setting, **({"origin": site} if site else {}))

    def _requested(self, frame: Frame, report: Json) -> None:
        # As in any browser, a frame asks in the name of the site that the address bar shows.
        tab, name, site = frame.tab, report["name"], origin(frame.tab.url)

        def go_on(_: object = None) -> None:
            for each in self._probe.frames(tab):
                each.call("permissionDecided", name)

        def reply(answer: Answer) -> asyncio.Future[Json]:
            if len(self._decided) < MAX_REMEMBERED:
                self._decided[site, name] = answer.accept
            (decided := self._set(site, name, answer.accept)).add_done_callback(go_on)
            return decided

        self._asking = {key: prompt for key, prompt in self._asking.items() if self._prompts.is_open(prompt)}
        if not site or name not in PERMISSIONS:
            go_on()
        elif (tab.id, name) not in self._asking:
            details = {"permission": name, "message": f"It wants to {PERMISSIONS[name]}."}
            self._asking[tab.id, name] = prompt = Prompt(PERMISSION, tab, site, reply, details)
            self._prompts.ask(prompt)
