"""What a guest gets of a browser: the tab that was in front when they came, and the popups that it opens."""

from handover.host.page.prompts.prompts import FILE
from handover.host.page.tabs import Tabs
from handover.protocol.host import Json
from handover.protocol.viewer_messages import Drop, Go, Input, PickTab, Point, Reply

LEFT_BUTTON = 1  # The right one opens the browser's own menu.
NO_FILES = "A guest cannot give this page a file."


class GuestTabs:
    def __init__(self, tabs: Tabs) -> None:
        self._tabs = tabs
        self._guests_tabs = {tabs.active.id} if tabs.active else set()
        self._known = {tab.id for tab in tabs}

    def keep_in_front(self) -> bool:
        """Returns whether one of the guest's tabs is in front. If not, they must see and do nothing."""
        for tab in self._tabs:
            if tab.id not in self._known and tab.opener in self._guests_tabs:
                self._guests_tabs.add(tab.id)
        if (front := self._tabs.active) and front.id not in self._guests_tabs:
            if not (open_ones := [tab for tab in self._tabs if tab.id in self._guests_tabs]):
                return False
            self._tabs.select(open_ones[-1])
        return True

    def page(self, page: Json) -> Json:
        # A page with no title of its own has its whole address for one.
        tabs = [tab | {"title": ""} for tab in page["tabs"] if tab["id"] in self._guests_tabs]
        shown = page | {"url": page["origin"], "tabs": tabs}
        if prompt := page["prompt"]:
            shown["prompt"] = prompt | {"can_remember": False}
        if prompt and prompt["kind"] == FILE:
            shown |= {"prompt": None, "problem": NO_FILES}
        return shown

    def permitted(self, message: Input) -> Input | None:
        match message:
            case Point():
                return message.model_copy(update={"buttons": message.buttons & LEFT_BUTTON})
            case Reply():
                return None if message.files else message.model_copy(update={"remember": False})
            case PickTab():
                is_the_last = sum(tab.id in self._guests_tabs for tab in self._tabs) == 1
                return message if message.tab in self._guests_tabs and not is_the_last else None
            case Go() | Drop():
                return None
        return None if message.type in ("back", "forward") else message
