"""A sign is an address, some text, or both, by which a page shows that somebody is signed in or has finished."""

from handover.host.cdp import replies_within
from handover.host.page.probe import Probe, value_of
from handover.host.page.secrets import Secrets
from handover.host.page.tabs import Tab
from handover.protocol.addresses import matches, without_query
from handover.protocol.host import Json


async def shows_sign(tab: Tab, probe: Probe, secrets: Secrets, sign: Json) -> bool:
    if tab.incomplete:
        return False
    if pattern := sign.get("url"):
        # A sign-in page often has the address that it leads to in its query, so that counts only if it is asked about.
        url = tab.url if any(mark in pattern for mark in "?#=") else without_query(tab.url)
        if not matches(secrets.in_url(url), pattern):
            return False
    if text := sign.get("text"):
        return any(map(value_of, await replies_within(*(frame.call("showsText", text) for frame in probe.frames(tab)))))
    return True
