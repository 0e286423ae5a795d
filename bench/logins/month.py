"""A month of runs on a simulated clock: how often a person is asked to sign in, beside a plain saved storage state."""

import os
import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

from django.contrib.sessions.models import Session
from playwright.sync_api import sync_playwright

from bench.support.common import table
from handover.actions.logins.login_checks import CLAIM
from handover.models import LoginCheck, Question
from tests.support.cast import Cast, Space, ok
from tests.support.clients.desk import launch
from tests.support.servers.clock import Clock
from tests.support.servers.server import ADJUSTABLE, ROOT, Server
from tests.support.sessions import SIGN, HardLimit, RotatingToken, SessionSite, SlidingSession
from tests.support.sites.site import Site

HOUR = 3600
DAYS = int(os.environ.get("DAYS", "30"))
RUNS_AT = {8: 1, 9: 1, 11: 2, 13: 1, 14: 3, 16: 1, 17: 1}  # by the hour, how many are open at once
WORKING_HOURS = range(7, 19)  # in which a person answers
CHECK_HOURS = {"Sliding session": 6}  # The others are checked once a day.


def sites_on(site: Site, now) -> dict[str, SessionSite]:
    return {
        "Sliding session": SlidingSession(site, site.origin, now),
        "Rotating token": RotatingToken(site, site.other, now),
        "Seven days, by the cookie's expiry": HardLimit(site, site.more[0], now),
        "Seven days, unannounced": HardLimit(site, site.more[1], now, says_when=False),
    }


def with_storage_state(site: Site) -> tuple[dict[str, SessionSite], Counter]:
    """Each run starts from the file, asks a person wherever it is signed out, and writes the file when it ends."""
    start, hour, state, signed_out = datetime.now(UTC).timestamp(), 0, None, Counter()
    shops = sites_on(site, lambda: start + hour * HOUR)
    with sync_playwright() as playwright:
        browser = launch(playwright)
        for hour in range(DAYS * 24):
            pages = [browser.new_context(storage_state=state).new_page() for _ in range(RUNS_AT.get(hour % 24, 0))]
            for name, shop in shops.items():
                for page in pages:
                    page.goto(shop.url)
                    if SIGN["text"] not in page.content():
                        signed_out[name] += bool(shop.sign_ins)
                        page.goto(shop.sign_in_url)
            for page in pages:
                state = page.context.storage_state()
                page.context.close()
            site.forget()
    return shops, signed_out


def with_handover(site: Site, cast: Cast, clock: Clock) -> tuple[dict[str, SessionSite], Counter]:
    shops, signed_out = sites_on(site, clock.time), Counter()
    Session.objects.filter(pk=cast.owner.cookies["sessionid"]).update(
        expire_date=datetime.now(UTC) + timedelta(days=99)
    )

    def wait_for_checks() -> None:
        """Run the clock on past those that are due soon. It stands still for one that has just been claimed."""
        while True:
            now = datetime.fromtimestamp(clock.time(), UTC)
            if not LoginCheck.objects.filter(due_at__lt=now + CLAIM + timedelta(seconds=1)).exists():
                return
            claimed = LoginCheck.objects.filter(due_at__range=(now + CLAIM - timedelta(seconds=30), now + CLAIM))
            if not claimed.exists():
                clock.advance(1)
            ok(cast.agent.get("/profiles"))  # A request wakes the server's timers.
            time.sleep(0.02)

    for hour in range(DAYS * 24):
        wait_for_checks()
        for asked in Question.objects.filter(ended_at=None) if hour % 24 in WORKING_HOURS else ():
            shop = next(each for each in shops.values() if each.url == asked.login_check.url)
            site.forget()
            question = ok(cast.owner.claim({"id": asked.id}))
            site.loaded(shop.url)
            shop.click_sign_in(cast.owner, Space(cast.agent, ok(cast.agent.get(f"/spaces/{question['space']}"))))
            ok(cast.owner.answer(question))
            wait_for_checks()
        spaces = [cast.open_space(f"run-{hour}-{n}", profile="work") for n in range(RUNS_AT.get(hour % 24, 0))]
        for name, shop in shops.items():
            for space in spaces:
                if not shop.admits(space):
                    signed_out[name] += bool(shop.sign_ins)
                    shop.sign_in(space)
                    every = CHECK_HOURS.get(name, 24) * HOUR
                    ok(cast.agent.post("/profiles/work/check", url=shop.url, signed_in=SIGN, every=every))
        for space in spaces:
            ok(space.post("complete"))
        site.forget()
        wait_for_checks()
        clock.advance(HOUR)
    return shops, signed_out


def run() -> None:
    clock = Clock(Path(os.environ["HANDOVER_DATA_DIR"], "clock"))
    with Site.running(["127.0.0.2", "127.0.0.3"]) as site:
        plain, plain_out = with_storage_state(site)
        settings = {"TEST_CLOCK": clock.path, "HANDOVER_ALLOW_PRIVATE": site.allow_private}
        server = Server(program=ADJUSTABLE, options={"cwd": ROOT}, **settings)
        try:
            with Cast(server) as cast:
                ours, ours_out = with_handover(site, cast, clock)
        finally:
            server.stop()
    rows = [[name, ours[name].sign_ins, ours_out[name], plain[name].sign_ins, plain_out[name]] for name in ours]
    head = ["Site", "Handover: asked", "Runs signed out", "Storage state: asked", "Runs signed out"]
    table(f"{DAYS} days of {sum(RUNS_AT.values())} runs", head, rows)
