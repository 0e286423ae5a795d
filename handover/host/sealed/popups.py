"""A sealed sign-in does not begin in an identity provider's popup."""

import contextlib

from handover.host.cdp import CdpError
from handover.host.page.tabs import Tabs
from handover.protocol.addresses import site_of_url


async def leave_popup(tabs: Tabs) -> str:
    """Close the front tab if another site has opened it and waits to hear from it. Returns its address then.

    That is how an identity provider is opened. A sealed browser has no opener for it to report to, so the sign-in
    would end at the provider and lend it. It begins at the opener instead.
    """
    tab = await tabs.front()
    if (opener := tabs.get(tab.opener or "")) and site_of_url(opener.url) not in ("", site_of_url(tab.url)):
        with contextlib.suppress(CdpError):  # It has just closed itself.
            found = await tabs.pipe.root.send("Target.getTargetInfo", targetId=tab.id)
            if found["targetInfo"]["canAccessOpener"]:
                await tabs.close(tab)
                return tab.url
    return ""
