"""The keys and buttons that Playwright or a CDP client has down, so that a hold can release them."""

from handover.host.page.tabs import Tab, Tabs
from handover.protocol.host import Json

RELEASES = {"mousePressed": "mouseReleased", "keyDown": "keyUp", "rawKeyDown": "keyUp"}
MAX_DOWN = 100


class Pressed:
    def __init__(self) -> None:
        self.count = 0  # of all presses so far
        self.pointer = (0.0, 0.0)  # where it was last moved to, in the top frame
        self._down: dict[str, tuple[Tab, str, Json]] = {}

    def note(self, tab: Tab | None, method: str, params: Json) -> None:
        if tab and method in ("Input.dispatchMouseEvent", "Input.dispatchKeyEvent"):
            name, kind = str(params.get("button") or params.get("key")), str(params.get("type"))
            if kind == "mouseMoved":
                self.pointer = (params.get("x", 0), params.get("y", 0))
            elif kind in RELEASES and len(self._down) < MAX_DOWN:
                self.count += 1
                self._down[name] = (tab, method, params)
            elif kind in RELEASES.values():
                self._down.pop(name, None)

    def release(self, tabs: Tabs) -> list[tuple[Tab, Json]]:
        """Returns the presses that it ended."""
        down, self._down = self._down.values(), {}
        for tab, method, params in down:
            # Away from every element, so that the release cannot complete a click.
            away = {"x": -1, "y": -1, "buttons": 0} if "button" in params else {"text": "", "commands": []}
            tabs.pipe.command(
                tab.session.id, method, params | away | {"type": RELEASES[params["type"]], "modifiers": 0}
            )
        return [(tab, params) for tab, _, params in down]
