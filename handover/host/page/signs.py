"""A sign is an address, some text, or both, by which a page shows that somebody is signed in or has finished."""

from collections.abc import Callable

from handover.host.cdp import replies_within
from handover.host.page.probe import Probe, value_of
from handover.host.page.tabs import Tab
from handover.protocol.addresses import matches, without_query
from handover.protocol.host import Json


async def shows_sign(tab: Tab, probe: Probe, mask: Callable[[str], str], sign: Json) -> bool:
    """`mask` takes the secrets out of an address, or a sign could be used to guess them."""
    if tab.incomplete:
        return False
    if pattern := sign.get("url"):
        # A sign-in page often has the address that it leads to in its query, so that counts only if it is asked about.
        url = tab.url if any(mark in pattern for mark in "?#=") else without_query(tab.url)
        if not matches(mask(url), pattern):
            return False
    if text := sign.get("text"):
        return any(map(value_of, await replies_within(*(frame.call("showsText", text) for frame in probe.frames(tab)))))
    return True
