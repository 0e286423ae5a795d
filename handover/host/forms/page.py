"""What a browser's front tab shows of a sign-in. The scripts beside this file do the looking."""

from dataclasses import dataclass, field

from handover.host.browser import Browser
from handover.host.cdp import replies_within
from handover.host.page.probe import Frame, addition, value_of
from handover.host.page.prompts.prompts import AUTHENTICATION
from handover.protocol import words

SCRIPT = addition("forms/sight", "forms/sign_in", categories=words.CATEGORIES)


@dataclass
class SignInPage:
    frame: Frame | None = None
    asks_for: list[str] = field(default_factory=list)  # of "username", "password" and "code"
    obstacle: str = ""
    offers_sign_out: bool = False
    code_source: str = ""  # "sent" or "authenticator", if it asks for a code and says which
    waits_for_link: bool = False  # It says that it has sent a link, and asks for nothing.
    is_empty: bool = True

    @property
    def asks_for_a_secret(self) -> bool:
        return bool({"password", "code"} & set(self.asks_for)) or self.obstacle == AUTHENTICATION


async def look(browser: Browser, *, in_closed_roots: bool = False) -> SignInPage:
    """What the frame that asks for most shows, or else the top one."""
    tab = await browser.tabs.front()
    if (prompt := browser.prompts.current) and prompt.blocks:
        return SignInPage(obstacle=AUTHENTICATION if prompt.kind == AUTHENTICATION else "dialog", is_empty=False)
    if in_closed_roots:
        await browser.closed_roots.reveal_in(tab)
    frames = browser.probe.frames(tab)
    for frame in frames:
        frame.load(SCRIPT)
    replies = await replies_within(*(frame.call("signInPage") for frame in frames))
    pages = [SignInPage(frame, **shown) for frame, shown in zip(frames, map(value_of, replies), strict=True) if shown]

    def rank(page: SignInPage) -> tuple[bool, ...]:
        is_top = bool(page.frame and page.frame.id == tab.id)
        return "password" in page.asks_for, page.asks_for_a_secret, bool(page.asks_for), is_top

    return max(pages, key=rank, default=SignInPage())
