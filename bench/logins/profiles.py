"""Opening a space from a profile with 20 MB of storage, beside a cold launch; and Done while such a profile is saved."""

import time
from concurrent.futures import ThreadPoolExecutor

from bench.spaces.spaces import ROUNDS, with_playwright
from bench.support import pages
from bench.support.common import median, serving, table, target, targets, until_quiet
from tests.support.cast import Cast, Space, ok
from tests.support.sites.site import Site

RANDOM = "const random = () => crypto.getRandomValues(new Uint8Array(50_000));"
FILL_DATABASE = f"""<script>{RANDOM} const opening = indexedDB.open("app");
opening.onupgradeneeded = () => opening.result.createObjectStore("s");
opening.onsuccess = () => {{ const change = opening.result.transaction("s", "readwrite");
  for (let key = 0; key < +location.hash.slice(1); key++) change.objectStore("s").put(random(), key);
  change.oncomplete = () => tell("filled") }}</script>"""
FILL_LOCAL = f"""<script>{RANDOM}
for (let key = 0; key < 75; key++) localStorage[key] = btoa(String.fromCharCode(...random())); tell("filled")</script>"""


def fill(site: Site, space: Space, url: str) -> None:
    site.forget()
    space.visit(url)
    site.expect("filled")


def open_time(cast: Cast, profile: str, url: str) -> float:
    samples = []
    for _ in range(ROUNDS):
        time.sleep(1)
        until_quiet()
        start = time.perf_counter()
        (space := cast.agent.open_space(profile=profile)).visit(url)
        samples.append((time.perf_counter() - start) * 1000)
        ok(space.post("complete"))
    return median(samples)


def done_time(site: Site, cast: Cast, **profile: str) -> tuple[float, float]:
    """From Done to the waiting agent, and to the person's own answer. The database has just changed each time."""
    space, samples = cast.open_space(**profile), []
    with ThreadPoolExecutor() as pool:
        for _ in range(9):
            until_quiet()
            fill(site, space, site.page(FILL_DATABASE) + "#1")
            question = space.hand_off()
            waiting = pool.submit(lambda: (space.control(wait=20), time.perf_counter())[1])
            time.sleep(0.2)
            start = time.perf_counter()
            ok(cast.owner.answer(question))
            answered = time.perf_counter()
            samples.append((waiting.result() - start, answered - start))
    ok(space.post("complete"))
    to_agent, to_person = (median(each) * 1000 for each in zip(*samples, strict=True))
    return to_agent, to_person


def run() -> None:
    with Site.running(["127.0.0.2", "127.0.0.3"]) as site:
        url = site.page(pages.login())
        cold = with_playwright(url)[0]
        with serving(site) as server, Cast(server) as cast:
            fill(site, space := cast.open_space(profile="database"), site.page(FILL_DATABASE) + "#400")
            ok(space.post("complete"))
            space = cast.open_space(profile="local")
            for origin in (site.origin, site.other, *site.more):
                fill(site, space, site.page(FILL_LOCAL, origin))
            ok(space.post("complete"))
            assert [profile.save_failure for profile in cast.team.profiles.all()] == ["", ""]
            database, local = open_time(cast, "database", url), open_time(cast, "local", url)
            plain, saving = done_time(site, cast), done_time(site, cast, profile="database")
    rows = [
        ["Playwright, cold and empty", cold],
        ["20 MB in IndexedDB", database],
        ["20 MB in four origins' localStorage", local],
    ]
    table("A new browser to its first page", ["", "Median ms"], rows)
    table(
        "Done",
        ["", "To the agent, ms", "To the request's own answer"],
        [["No profile", *plain], ["20 MB to save", *saving]],
    )
    targets(target("IndexedDB / cold", database / cold, 1.5), target("localStorage / cold", local / cold, 1.5))
