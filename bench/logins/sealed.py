"""A sealed hand-off's first picture beside an ordinary one's, and a stored credential beside a Playwright script."""

import time

from playwright.sync_api import Browser, Playwright, sync_playwright

from bench.support.common import median, milliseconds, serving, table, target, targets, until_quiet
from handover.host.local import SPARE_DELAY_AFTER_SEAL
from tests.support.cast import Cast, Space, ok
from tests.support.clients.desk import Desk, launch
from tests.support.clients.viewer import Remote
from tests.support.sites.sign_ins import USER, YELLOW, SignInSite
from tests.support.sites.site import Site

ROUNDS = 9
SHOWS_YELLOW = """() => { const canvas = document.querySelector(".viewer canvas");
  return canvas?.width > 900 && canvas.getContext("2d").getImageData(900, 600, 1, 1).data.join() === "255,255,0,255" }"""


def wait_for_spare() -> None:
    time.sleep(SPARE_DELAY_AFTER_SEAL)
    until_quiet()


def to_picture(space: Space, desk: Desk | None, *, sealed: bool) -> float:
    """From the agent's request to the form in the picture, for a person who opens the link in that same moment."""
    wait_for_spare()
    start = time.perf_counter()
    space.hand_off(reason="auth", sealed=sealed)
    if desk:
        desk.page.goto(space.url, wait_until="commit")
        desk.page.wait_for_function(SHOWS_YELLOW)
        took = time.perf_counter() - start
        assert desk.viewer.locator(".seal").is_visible() == sealed
        desk.page.goto("about:blank")
    else:
        with Remote(space.cast.owner, space) as eyes:
            eyes.until_colour(900, 600, YELLOW)
            took = time.perf_counter() - start
    ok(space.post("take-over"))
    return took * 1000


def unattended(cast: Cast, login: SignInSite) -> float:
    (space := cast.agent.open_space()).visit(login.after)
    wait_for_spare()
    start = time.perf_counter()
    question = ok(space.post("sign-in"))["question"]
    status = ok(cast.agent.get(f"/questions/{question['id']}", wait=20))["status"]
    took = time.perf_counter() - start
    assert status == "done" and "Welcome" in space.text()
    ok(space.post("complete"))
    return took * 1000


def script(browser: Browser, login: SignInSite) -> None:
    page = browser.new_page()
    page.goto(login.after)
    page.fill("[name=who]", USER)
    page.fill("[name=secret]", login.password)
    page.click("button")
    page.wait_for_selector("text=Welcome")


def scripted(playwright: Playwright, login: SignInSite) -> tuple[float, float]:
    """With its browser's launch, and without."""
    wait_for_spare()
    start = time.perf_counter()
    browser = launch(playwright)
    script(browser, login)
    cold = (time.perf_counter() - start) * 1000
    until_quiet()
    warm = milliseconds(lambda: script(browser, login))
    browser.close()
    return cold, warm


def run() -> None:
    with Site.running() as site, serving(site) as server, Cast(server, ["force"]) as cast, sync_playwright() as driver:
        login, space, desk = SignInSite(site), cast.open_space(), Desk(launch(driver), cast.owner)
        space.visit(login.after)
        kinds = [(desk, False), (desk, True), (None, False), (None, True)]
        rounds = [[to_picture(space, eyes, sealed=sealed) for eyes, sealed in kinds] for _ in range(ROUNDS)]
        ordinary, sealed, bare_ordinary, bare_sealed = map(median, zip(*rounds, strict=True))
        ok(space.post("complete"))
        cast.add_credential(site.origin, password=login.password)
        rounds = [[unattended(cast, login), *scripted(driver, login)] for _ in range(ROUNDS)]
        ours, cold, warm = map(median, zip(*rounds, strict=True))
    rows = [["In a browser that opens the link", ordinary, sealed], ["At the bare socket", bare_ordinary, bare_sealed]]
    table("A hand-off to its first picture, median ms", ["", "Ordinary", "Sealed"], rows)
    rows = [["A stored credential", ours], ["Playwright", cold], ["Playwright, with its browser running", warm]]
    table("A sign-in", ["", "Median ms"], rows)
    targets(
        target("Sealed / ordinary picture", sealed / ordinary, 1.5),
        target("Credential / Playwright", ours / cold, 1),
        target("Credential / Playwright with its browser running", ours / warm, 2),
    )
