"""What a browser's front tab shows of a sign-in. The scripts beside this file do the looking."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from handover.host.browser import Browser
from handover.host.cdp import replies_within
from handover.host.page.probe import Frame, addition, value_of
from handover.host.page.prompts.prompts import AUTHENTICATION
from handover.protocol import words

PARTS = "sight labels buttons groups purpose codes roles obstacles banners sign_in filling sending"
SCRIPT = addition(*(f"forms/{part}" for part in PARTS.split()), categories=words.CATEGORIES)


@dataclass
class SignInPage:
    frame: Frame | None = None
    asks_for: list[str] = field(default_factory=list)  # of "username", "password", "code" and "fields"
    obstacle: str = ""
    offers_sign_out: bool = False
    code_source: str = ""  # "sent" or "authenticator", if it asks for a code and says which
    is_code_optional: bool = False  # It is asked for beside the password, of those who have one.
    waits_for_link: bool = False  # It says that it has sent a link, and asks for nothing.
    has_banner: bool = False  # A cookie banner is in the way, in this frame or another.
    is_empty: bool = True

    @property
    def asks_for_a_secret(self) -> bool:
        return bool({"password", "code"} & set(self.asks_for)) or self.obstacle == AUTHENTICATION


async def look(browser: Browser, labels: Iterable[str] = (), *, in_closed_roots: bool = False) -> SignInPage:
    """What the frame that asks for most shows, or else the top one. `labels` name a credential's further fields."""
    tab = await browser.tabs.front()
    if (prompt := browser.prompts.current) and prompt.blocks:
        return SignInPage(obstacle=AUTHENTICATION if prompt.kind == AUTHENTICATION else "dialog", is_empty=False)
    if in_closed_roots:
        await browser.closed_roots.reveal_in(tab)
    frames = browser.probe.frames(tab)
    for frame in frames:
        frame.load(SCRIPT)
    replies = await replies_within(*(frame.call("signInPage", list(labels)) for frame in frames))
    pages = [SignInPage(frame, **shown) for frame, shown in zip(frames, map(value_of, replies), strict=True) if shown]

    def rank(page: SignInPage) -> tuple[bool, ...]:
        is_top = bool(page.frame and page.frame.id == tab.id)
        return "password" in page.asks_for, page.asks_for_a_secret, bool(page.asks_for), is_top

    page = max(pages, key=rank, default=SignInPage())
    page.has_banner = any(each.has_banner for each in pages if each is page or not each.asks_for)
    return page


async def dismiss_banners(browser: Browser) -> None:
    """In the frames that `look` has seen. It declines what is optional, or else puts the banner aside unanswered."""
    frames = browser.probe.frames(await browser.tabs.front())
    await replies_within(*(frame.call("dismissBanner") for frame in frames))
