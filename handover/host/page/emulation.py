"""Makes what a page can observe agree with the space's options."""

import asyncio
import platform
import re
import sys

from handover.host.cdp import Session, replies_within
from handover.host.page.tabs import Tabs
from handover.protocol.host import Json
from handover.protocol.options import PHONE_HEIGHT, PHONE_WIDTH, Options

METRICS = "Emulation.setDeviceMetricsOverride"
ANDROID = {"platform": "Android", "platformVersion": "14.0.0", "model": "Pixel 8", "architecture": "", "bitness": ""}
# Chromium lists a made-up brand among its own, and chooses its spelling, version and place by the major version.
MADE_UP_CHARACTERS, MADE_UP_VERSIONS = " (:-./);=?_", ("8", "99", "24")


def user_agent(major: str, *, phone: bool) -> str:
    """What a Chromium with a window would send."""
    computer = "Macintosh; Intel Mac OS X 10_15_7" if sys.platform == "darwin" else "X11; Linux x86_64"
    system, mobile = ("Linux; Android 10; K", " Mobile") if phone else (computer, "")
    return f"Mozilla/5.0 ({system}) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{major}.0.0.0{mobile} Safari/537.36"


def client_hints(version: str, *, phone: bool) -> Json:
    """Starting Chromium with a user agent of ours empties these, so they are filled in again."""
    major = int(version.partition(".")[0])
    first, second = (MADE_UP_CHARACTERS[(major + step) % len(MADE_UP_CHARACTERS)] for step in (0, 1))
    versions = [(f"Not{first}A{second}Brand", f"{MADE_UP_VERSIONS[major % 3]}.0.0.0"), ("Chromium", version)]
    versions = versions[::-1] if major % 2 else versions
    computer = {
        "platform": "macOS" if sys.platform == "darwin" else "Linux",
        "platformVersion": platform.mac_ver()[0],
        "architecture": "arm" if re.match("arm|aarch", platform.machine()) else "x86",
        "bitness": "64",
        "model": "",
    }
    return (ANDROID if phone else computer) | {
        "brands": [{"brand": brand, "version": full.partition(".")[0]} for brand, full in versions],
        "fullVersionList": [{"brand": brand, "version": full} for brand, full in versions],
        "fullVersion": version,
        "mobile": phone,
        "formFactors": ["Mobile" if phone else "Desktop"],
    }


class Emulation:
    def __init__(self, tabs: Tabs) -> None:
        self._tabs = tabs
        self._in_all_targets: dict[str, Json] = {}
        self._in_tabs: dict[str, Json] = {}
        self._for_person: dict[str, Json] = {}
        tabs.on_session.append(self._prepare)

    async def use(self, options: Options, *, own_user_agent: bool) -> None:
        """`own_user_agent` says that the browser was started with one of ours."""
        # With no position given, a page is told that there is none. Chromium would otherwise ask Google for one.
        position = options.geolocation and options.geolocation | {"accuracy": 10}
        commands: dict[str, Json] = {"Emulation.setGeolocationOverride": position or {}}
        if options.locale:
            commands["Emulation.setLocaleOverride"] = {"locale": options.locale}
        if options.timezone:
            commands["Emulation.setTimezoneOverride"] = {"timezoneId": options.timezone}
        if own_user_agent:
            version = (await self._tabs.pipe.root.send("Browser.getVersion"))["product"].partition("/")[2]
            commands["Emulation.setUserAgentOverride"] = {
                "userAgent": user_agent(version.partition(".")[0], phone=options.is_phone),
                "userAgentMetadata": client_hints(version, phone=options.is_phone),
            } | ({"platform": "Linux armv81"} if options.is_phone else {})
        if options.is_phone:
            commands["Emulation.setTouchEmulationEnabled"] = {"enabled": True, "maxTouchPoints": 5}
            self._in_tabs = phone_screen(PHONE_WIDTH, PHONE_HEIGHT)
        self._in_all_targets = commands
        await self._apply()

    async def resize(self, width: int, height: int) -> None:
        if self._in_tabs:
            self._in_tabs = phone_screen(width, height)
            await self._apply()

    async def show_on(self, width: int, height: int, ratio: float) -> None:
        """Lay every tab out at this size, and draw it `ratio` times as large. The window must have room for that."""
        size = {"width": width, "height": height, "deviceScaleFactor": ratio, "scale": ratio}
        self._for_person = {METRICS: size | {"mobile": bool(self._in_tabs), "dontSetVisibleSize": True}}
        await self._in_every_tab(self._for_person)

    async def show_as_before(self) -> None:
        self._for_person = {}
        await self._in_every_tab(self._in_tabs or {"Emulation.clearDeviceMetricsOverride": {}})

    async def _in_every_tab(self, commands: dict[str, Json]) -> None:
        sent = (tab.session.send(method, **params) for tab in self._tabs for method, params in commands.items())
        await replies_within(*sent)

    async def _apply(self) -> None:
        await replies_within(
            *(reply for target in self._tabs.targets() for reply in self._prepare(target.session)), timeout=5
        )

    def _prepare(self, session: Session) -> list[asyncio.Future[Json]]:
        is_tab = (target := self._tabs.target(session)) and target.parent is None
        commands = self._in_all_targets | (self._in_tabs | self._for_person if is_tab else {})
        return [session.send(method, **params) for method, params in commands.items()]


def phone_screen(width: int, height: int) -> dict[str, Json]:
    size = {"width": width, "height": height, "screenWidth": width, "screenHeight": height}
    return {METRICS: size | {"deviceScaleFactor": 1, "mobile": True}}
