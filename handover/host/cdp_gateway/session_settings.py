"""What a client has turned on in one session, so that it can be turned off for a hold and on again afterwards."""

from handover.protocol.host import Json

Command = tuple[str, Json]

# Commands that would record the person, or pause or shrink their page, each with the command that undoes it.
OFF: dict[str, Command] = {
    **{
        f"{domain}.enable": (f"{domain}.disable", {})
        for domain in ("Audits", "Console", "Debugger", "DOMStorage", "Fetch", "Log", "Network", "Overlay", "Profiler")
    },
    "Page.startScreencast": ("Page.stopScreencast", {}),
    "Page.setInterceptFileChooserDialog": ("Page.setInterceptFileChooserDialog", {"enabled": False}),
    "Input.setInterceptDrags": ("Input.setInterceptDrags", {"enabled": False}),
    "Emulation.setDeviceMetricsOverride": ("Emulation.clearDeviceMetricsOverride", {}),
}
ENDS = {off: on for on, (off, _) in OFF.items() if off != on} | {"Runtime.disable": "Runtime.enable"}
# Chromium forgets these when their domain is turned off.
SETTINGS = {
    *("Network.emulateNetworkConditions", "Network.setBlockedURLs", "Network.setBypassServiceWorker"),
    *("Network.setCacheDisabled", "Network.setExtraHTTPHeaders", "Debugger.setPauseOnExceptions"),
    "Debugger.setSkipAllPauses",
}
MAX_BINDINGS = 200


class SessionSettings:
    def __init__(self) -> None:
        self._on: dict[str, Json] = {}
        self._bindings: dict[str, Json] = {}

    @property
    def runs_scripts(self) -> bool:
        return "Runtime.enable" in self._on

    def note(self, method: str, params: Json) -> None:
        if method in OFF or method in SETTINGS or method == "Runtime.enable":
            self._on[method] = params
        elif method in ENDS:
            self._on.pop(ENDS[method], None)
        elif method == "Runtime.addBinding" and len(self._bindings) < MAX_BINDINGS:
            self._bindings[str(params.get("name"))] = params
        elif method == "Runtime.removeBinding":
            self._bindings.pop(str(params.get("name")), None)

    def turning_off(self) -> list[Command]:
        return [OFF[method] for method in self._on if method in OFF]

    def turning_on(self) -> list[Command]:
        return [*self._on.items(), *(("Runtime.addBinding", params) for params in self._bindings.values())]
