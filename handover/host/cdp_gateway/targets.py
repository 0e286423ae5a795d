"""The browser's targets, as one client may see them. This module does no I/O."""

import secrets

from handover.host.page.tabs import STORAGE_MARK
from handover.protocol.errors import Problem
from handover.protocol.host import Json

BROWSERS_OWN = ("chrome:", "chrome-untrusted:", "chrome-extension:", "devtools:")


class Targets:
    """Hides the browser's own pages, and lets the space's one context pass for a new one.

    Most scripts begin with `new_context()` or `new_page()`. A real second context would have none of the space's
    saved login, so the client gets another name for the same one.
    """

    def __init__(self) -> None:
        self._alias: str | None = None
        # Each target that the client knows of, with the made-up context id that it was opened under.
        self._known: dict[str, str | None] = {}
        self._hidden: set[str] = set()

    def new_context(self, params: Json) -> str:
        if (
            params.get("proxyServer")
            or params.get("proxyBypassList")
            or params.get("originsWithUniversalNetworkAccess")
        ):
            raise Problem("forbidden", "A space's proxy and network rules cannot be changed.")
        if self._alias:
            raise Problem("forbidden", "A space has one set of cookies. For a second context, open a second space.")
        self._alias = secrets.token_hex(16).upper()
        return self._alias

    def contexts(self) -> list[str]:
        return [self._alias] if self._alias else []

    def end_context(self, id: object) -> list[str]:
        """Forget a made-up context. Returns the targets that were opened in it, which the caller closes."""
        if self._alias is None or id != self._alias:
            raise Problem("not_found", "There is no such context.")
        self._alias = None
        return [target for target, alias in self._known.items() if alias == id]

    def shows(self, info: Json) -> bool:
        """Whether the client may know of this target. If so, its context id in `info` is changed to the made-up one."""
        id = info["targetId"]
        if id not in self._known and (info["url"].endswith(STORAGE_MARK) or info["url"].startswith(BROWSERS_OWN)):
            self._hidden.add(id)
        if id in self._hidden or info["type"] == "browser_ui":
            return False
        opener = info.get("openerId")
        if alias := self._known.setdefault(id, self._known.get(opener) if opener else self._alias):
            info["browserContextId"] = alias
        return True

    def forget(self, id: str) -> bool:
        """Forget a target that has closed. Returns whether the client knew of it."""
        self._hidden.discard(id)
        return self._known.pop(id, False) is not False
