"""`fetch`, and the read limit."""

import gzip
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.cast import ok, refused

pytestmark = pytest.mark.both_databases


@pytest.fixture
def fetch(agent):
    task = agent.task()
    return lambda url: agent.post(f"/tasks/{task['id']}/fetch", url=url)


def test_fetch_returns_readable_text_after_redirects(fetch, site):
    html = "<style>p{}</style><script>hidden()</script><h1>Prices</h1><p>See <a href=/list>the&nbsp;list</a></p>"
    page = site.serve(html, site.secure)
    result = ok(fetch(" " + site.serve("", status=302, Location=page).removeprefix("http://")))
    assert (result["url"], result["status"], result["truncated"]) == (page, 200, False)
    assert result["text"].split() == ["Prices", "See", "[the", "list](/list)"]
    assert ok(fetch(site.serve('{"a": "<b>"}', status=404, Content_Type="application/json")))["text"] == '{"a": "<b>"}'


def test_fetch_has_no_spaces_cookies_and_keeps_none(used_space, site):
    used_space.visit(site.page("Hello", Set_Cookie="session=secret"))
    url = site.serve("Hello", Set_Cookie="fetched=1")
    for _ in range(2):
        ok(used_space.agent.post(f"/tasks/{used_space.task['id']}/fetch", url=url))
    assert [request.headers.get("Cookie") for request in site.requests_to(url)] == [None, None]


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        ("März €".encode("cp1252"), {"Content_Type": "text/html; charset=ISO-8859-1"}),
        ("<meta charset=iso-8859-15>März €".encode("iso-8859-15"), {}),
        ('<?xml version="1.0" encoding="utf-8"?><p>März €'.encode(), {}),
        ("März €".encode("utf-16"), {"Content_Type": "text/plain"}),
        ("März €".encode("cp1252"), {"Content_Type": "application/csv"}),
        ("März €".encode("utf-8-sig"), {"Content_Type": "text/plain; charset=ISO-8859-1"}),
        ("<title>T</title><main>März €</main>".encode(), {"Content_Type": ""}),
        (gzip.compress("März €".encode()), {"Content_Encoding": "gzip"}),
        (zlib.compress("März €".encode()), {"Content_Encoding": "deflate"}),
        (zlib.compress("März €".encode(), wbits=-15), {"Content_Encoding": "deflate"}),
    ],
    ids=["header", "meta", "xml", "bom", "undeclared", "bom over header", "no body", "gzip", "deflate", "bare deflate"],
)
def test_fetch_reads_character_sets_and_compression(fetch, site, body, headers):
    assert ok(fetch(site.serve(body, **headers)))["text"] == "März €"


def test_fetch_cuts_off_what_is_oversized_or_endless(fetch, site):
    def endless(status, **headers):
        def respond(request):
            request.respond(status=status, Content_Length=None, Content_Type="text/plain", **headers)
            while True:
                request.wfile.write(b"word " * 10_000)

        return site.route(respond)

    bomb = site.serve(gzip.compress(b"word " * 40_000_000, 1), Content_Encoding="gzip", Content_Type="text/plain")
    for url in (endless(200), bomb, endless(302, Location=bomb)):
        result = ok(fetch(url))
        assert (len(result["text"]), result["truncated"]) == (100_000, True)
    assert ok(fetch(site.serve("<div>" * 5000 + "deep")))["text"] == "deep"


def test_fetch_names_what_went_wrong(fetch, site):
    loop = site.route(lambda request: request.respond(status=302, Location=request.path))
    for url, cause in [
        (loop, "redirected more than"),
        (site.serve(b"\x89PNG", Content_Type="image/png"), "not text"),
        (
            site.serve(b"PK", Content_Type="application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
            "not text",
        ),
        (site.serve(b"\x1f\x8bnot gzip", Content_Encoding="gzip"), "damaged"),
        (site.serve("Hello", site.untrusted) + "?token=SECRET", "certificate"),
        (site.route(lambda request: None), "no valid reply"),
    ]:
        detail = refused(fetch(url), 422, "tool_failed")["detail"]
        assert cause in detail and "SECRET" not in detail
    for destination in ("file:///etc/passwd", site.serve("Private", site.unlisted)):
        refused(fetch(destination), 403, "address_blocked")
        refused(fetch(site.serve("", status=302, Location=destination)), 403, "address_blocked")


def remaining(agent, task):
    return ok(agent.get(f"/tasks/{task['id']}"))["reads_remaining"]


def test_a_limit_counts_successful_reads_of_a_task_and_its_children(agent, site):
    parent = agent.task(read_limit=3)
    child = agent.task(parent=parent["id"], read_limit=10)
    space = agent.open_space(task=child["id"])
    space.visit(url := site.page("Hello"))
    refused(space.post("tools/snapshot", target="e99"), 400, "stale_ref")
    assert remaining(agent, child) == 3
    space.tool("snapshot")
    space.tool("screenshot")
    ok(agent.post(f"/tasks/{parent['id']}/fetch", url=url))
    assert remaining(agent, parent) == remaining(agent, child) == 0
    refused(space.post("tools/snapshot"), 403, "read_limit_reached")
    refused(agent.post(f"/tasks/{child['id']}/fetch", url=url), 403, "read_limit_reached")
    space.visit(url)


def test_each_done_allows_exactly_one_read_even_under_concurrent_calls(cast, agent, site):
    task = agent.task(read_limit=2)
    space = agent.open_space(task=task["id"])

    def successes():
        with ThreadPoolExecutor(8) as pool:
            statuses = list(pool.map(lambda _: space.post("tools/snapshot").status_code, range(8)))
        assert set(statuses) <= {200, 403}
        return statuses.count(200)

    assert successes() == 2
    for _ in range(2):  # These do not add up.
        ok(cast.owner.answer(space.hand_off()))
    refused(agent.post(f"/tasks/{task['id']}/fetch", url=site.serve("x")), 403, "read_limit_reached")
    refused(space.post("tools/snapshot", target="e99"), 400, "stale_ref")
    assert successes() == 1
    space.hand_off()
    ok(space.post("take-over"))
    assert successes() == 0


def test_a_bounded_task_learns_nothing_from_its_other_calls(cast, site):
    agent = cast.add_agent("scripted", "script")
    space = agent.open_space(task=agent.task(read_limit=0)["id"])
    results = [space.visit(site.page("<title>Content</title><button onclick='alert(`Content`)'>Content</button>"))]
    results += [space.tool("tabs"), space.tool("click", target="button"), space.post("tools/hover", target="p").json()]
    assert results[2]["dialog"]["kind"] == "alert" and "Content" not in str(results)
    refused(space.post("tools/evaluate", function="() => 1"), 403, "forbidden")
