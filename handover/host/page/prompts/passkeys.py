"""Passkeys, which live in a virtual authenticator. Only a person can enrol one, and only in a space with a profile.

A page's request waits (`prompts/page_apis.js`) while the tab's authenticators are set up for it.
"""

import asyncio
import time
from collections.abc import Callable

from handover.host.cdp import Session, replies_within
from handover.host.page.probe import Frame, Probe
from handover.host.page.tabs import Tab, Tabs
from handover.lib.background import BackgroundTasks
from handover.protocol.host import Json

# A site takes a counter that does not rise for a copied key. Half-seconds since this time rise across spaces.
COUNTER_START = 1_790_000_000
TRANSPORTS = ("internal", "usb")


class Passkeys:
    def __init__(self, tabs: Tabs, probe: Probe) -> None:
        self.kept: list[Json] = []
        self.may_enrol = False
        self.on_enrolled: list[Callable[[Json], object]] = []
        self.background = BackgroundTasks()
        tabs.on_open.append(refuse_passkeys)
        tabs.pipe.on("WebAuthn.credentialAdded", self._enrolled)
        probe.on("passkey", lambda frame, report: self.background.start(self._prepare(frame, **report)))

    async def _prepare(self, frame: Frame, enrols: bool, wants_key: bool) -> None:
        if self.may_enrol if enrols else self.kept:
            session, count = frame.tab.session, min(max(1, int((time.time() - COUNTER_START) * 2)), 2**31 - 2)
            reset(session)
            # There is only one, or each would make a passkey of its own. A site may ask for a security key by name.
            [own] = await replies_within(add_authenticator(session, "usb" if wants_key else "internal", verifies=True))
            for kept in to_load(self.kept, enrols=enrols) if own else ():
                session.send("WebAuthn.addCredential", **own, credential=kept | {"signCount": count})
        else:
            refuse_passkeys(frame.tab)
        frame.call("passkeyReady")

    def _enrolled(self, _: Session, event: Json) -> None:
        self.kept.append(event["credential"])
        for listener in self.on_enrolled:
            listener(event["credential"])


def to_load(kept: list[Json], *, enrols: bool) -> list[Json]:
    """`kept` has the oldest first. Each answers to its id, but a site that names none gets only a resident one.

    Chromium's authenticator takes one resident passkey for each account, and enrols no more once it has three. So only
    an account's newest is resident, and none is during an enrolment.
    """
    newest = {(each["rpId"], each.get("userHandle")): each for each in kept if each["isResidentCredential"]}
    return [each | {"isResidentCredential": not enrols and each in newest.values()} for each in kept]


def refuse_passkeys(tab: Tab) -> None:
    """Authenticators that never verify the user make a passkey request fail at once, so the site offers its fallback.

    They also keep a site from registering a passkey that would vanish with the space.
    """
    reset(tab.session)
    for transport in TRANSPORTS:
        add_authenticator(tab.session, transport, verifies=False)


def reset(session: Session) -> None:
    session.send("WebAuthn.disable")
    session.send("WebAuthn.enable", enableUI=False)


def add_authenticator(session: Session, transport: str, *, verifies: bool) -> asyncio.Future[Json]:
    options = {"protocol": "ctap2", "transport": transport, "hasResidentKey": True, "hasUserVerification": True}
    return session.send("WebAuthn.addVirtualAuthenticator", options=options | {"isUserVerified": verifies})
