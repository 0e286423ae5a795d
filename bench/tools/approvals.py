"""What approval rules cost a page whose requests match none, and how soon a reply reaches the agent beside Done."""

import base64
import time
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

from bench.support.common import median, serving, table, target, targets, until_quiet
from tests.support.cast import Cast, Space, ok
from tests.support.sites.site import Handler, Site

RESOURCES, LOADS, ANSWERS = 200, 20, 40
RULES = [("POST", "transfer"), ("POST", "api/orders"), ("DELETE", "users"), ("GET", "export"), ("ANY", "settings")]
PIXEL = base64.b64decode("R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==")
# The page times itself, from its own request to its last resource.
TIMED = "Promise.all([loaded, ...fetches]).then(() => performance.now())"


def heavy_page(site: Site) -> str:
    """Pictures, scripts, styles and a script's own requests, all on the rules' host, and none of them cached."""
    kinds = [
        ("<img src={}>", PIXEL, "image/gif", 120),
        ("<script defer src={}></script>", ";", "text/javascript", 40),
        ("<link rel=stylesheet href={}>", "a{}", "text/css", 20),
        ("<script>fetches.push(fetch('{}'))</script>", "{}", "application/json", 20),
    ]
    tags = [
        tag.format(site.serve(body, site.secure, Content_Type=type, Cache_Control="no-store"))
        for tag, body, type, count in kinds
        for _ in range(count)
    ]
    assert len(tags) == RESOURCES
    start = "<script>fetches = []; loaded = new Promise((done) => onload = done)</script>"
    return site.serve(f"{start}{''.join(tags)}<script>window.timed = {TIMED}</script>", site.secure)


def load(space: Space, url: str) -> float:
    space.visit(url)
    return space.value("window.timed")


def to_agent(cast: Cast, space: Space, pool: ThreadPoolExecutor, *, by_reply: bool) -> float:
    question = cast.agent.ask(space.task) if by_reply else ok(cast.owner.claim(space.hand_off()))
    heard = pool.submit(lambda: cast.agent.question(question, wait=20) and time.perf_counter())
    time.sleep(0.15)
    start = time.perf_counter()
    ok(cast.owner.reply(question, True) if by_reply else cast.owner.answer(question))
    return (heard.result() - start) * 1000


def run() -> None:
    # With a new connection for each request, the site's own time would hide what the rules cost.
    with mock.patch.multiple(Handler, protocol_version="HTTP/1.1", disable_nagle_algorithm=True):
        compare()


def compare() -> None:
    with Site.running() as site, serving(site, HANDOVER_CA_FILE=site.ca_file) as server:
        rules = {
            "No rule": [],
            "Five rules on paths": [f"{method} {site.secure}/{path}*" for method, path in RULES],
            "Every POST to the site": [f"POST {site.secure}/*"],
        }
        casts, url = [Cast(server, ["script"]) for _ in rules], heavy_page(site)
        for cast, texts in zip(casts, rules.values(), strict=True):
            for text in texts:
                cast.add_rule(text)
        spaces = [cast.open_space() for cast in casts]
        until_quiet()
        rounds = [[load(space, url) for space in spaces] for _ in range(LOADS + 2)][2:]
        plain, on_paths, on_site = times = list(map(median, zip(*rounds, strict=True)))
        spaces[0].visit("about:blank")
        with ThreadPoolExecutor() as pool:
            pairs = [
                [to_agent(casts[0], spaces[0], pool, by_reply=each) for each in (False, True)] for _ in range(ANSWERS)
            ]
        done, reply = map(median, zip(*pairs, strict=True))
    table(f"A page of {RESOURCES} resources", ["", "Median ms"], list(zip(rules, times, strict=True)))
    table("To the waiting agent, by long poll", ["Done, ms", "Approve, ms", "Ratio"], [[done, reply, reply / done]])
    targets(
        target("Five rules on paths / no rule", on_paths / plain, 1.05),
        target("Every POST to the site / no rule", on_site / plain, 1.05),
    )
