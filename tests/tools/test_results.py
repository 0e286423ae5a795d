"""An action's result is what the action caused, and a page that has not finished says so."""

import pytest

from tests.support.sites.site import HEAD


def test_a_click_waits_for_its_request_and_the_navigation_that_follows(runtime, space, site):
    issue = site.slow(0.2, "<title>Issue</title><h1>Created</h1>")
    send = f"fetch('{site.slow(0.3)}', {{method: 'POST'}}).then(() => location = '{issue}')"
    space.visit(site.page(f"""<button onclick="{send}">Create</button>"""))
    assert space.tool("click", target="button") == {"url": issue, "title": "Issue"}
    assert "Created" in space.snapshot()


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("click", {"target": "button"}),
        ("press_key", {"key": "Enter"}),
        ("type", {"target": "input", "text": "a"}),
        ("select_option", {"target": "select", "values": "b"}),
        ("mouse_click_xy", {"x": 20, "y": 20}),
    ],
)
def test_every_kind_of_action_waits_for_a_chain_of_requests(space, site, tool, args):
    script = f"""async function go() {{
        await new Promise((done) => setTimeout(done));
        await (await fetch("{site.slow(0.2)}")).text();
        const second = new XMLHttpRequest();
        second.onload = () => requestAnimationFrame(() => document.title = second.responseText);
        second.open("GET", "{site.slow(0.2, "Both came")}"), second.send();
    }}"""
    fields = "<input oninput=go()><select onchange=go()><option>a<option>b</select>"
    space.visit(site.page(f"<button onclick=go() autofocus>Go now</button>{fields}<script>{script}</script>"))
    assert space.tool(tool, **args)["title"] == "Both came"


def test_a_request_that_outlasts_the_bound_is_named(space, site):
    space.visit(site.page(f"""<button onclick="fetch('{site.stalled()}')">Go</button>"""))
    assert "still waiting for 1 request." in space.tool("click", target="button", timeout=2)["busy"]
    assert "still waiting for 1 request." in space.tool("snapshot")["busy"]


@pytest.mark.parametrize("kind", ["poll", "long poll", "events", "stream", "unread body"])
def test_a_page_that_never_stops_asking_is_not_busy(space, site, kind):
    """An action that waited for these would wait until its bound, and would then say that the page is busy."""
    stream = site.stalled("data: 1\n\n", Content_Type="text/event-stream" if kind == "events" else "text/plain")
    script = {
        "poll": f"(async () => {{ for (;;) await fetch('{site.slow(0.03)}?at=' + Date.now()) }})()",
        "long poll": f"fetch('{site.stalled()}')",
        "events": f"onclick = () => new EventSource('{stream}')",
        "stream": f"onclick = async () => (await fetch('{stream}')).text()",
        "unread body": f"onclick = () => fetch('{site.serve('x' * 100)}', {{cache: 'no-store'}})",
    }[kind]
    space.visit(site.page(f"<button>Go</button><script>{script}</script>"))
    assert [space.tool("click", target="button").get("busy") for _ in range(3)] == [None] * 3


def test_a_snapshot_waits_for_a_page_that_is_arriving(space, site):
    def in_two_parts(request):
        request.respond(f"{HEAD}<h1>Top</h1><script src={site.slow(0.5)}></script><p>Bottom")

    space.visit(
        site.page(f"<script>onclick = () => setTimeout(() => location = '{site.route(in_two_parts)}', 50)</script>")
    )
    space.tool("mouse_click_xy", x=9, y=9)
    while "Top" not in (snapshot := space.tool("snapshot"))["snapshot"]:
        pass
    assert "Bottom" in snapshot["snapshot"] and "busy" not in snapshot


@pytest.mark.parametrize(
    ("start", "said"), [(None, "has not answered"), ("<h1>Top</h1>" + " " * 2000, "only part")], ids=["silent", "half"]
)
def test_a_page_that_is_still_loading_says_so(space, site, start, said):
    space.visit(site.page(f"<a href={site.stalled(start)}>Publish</a>"))
    assert said in space.tool("click", target="a", timeout=2)["busy"]
    assert said in space.post("tools/snapshot", timeout=1).text
    assert space.visit(site.page("<title>Next</title>"))["title"] == "Next"


@pytest.mark.parametrize("how", ["link", "new tab", "after a request", "blob", "after a spinner"])
def test_a_download_is_reported_by_the_click_that_started_it(space, site, how):
    url = site.slow(0.2, "a,b", Content_Disposition="attachment; filename=a.csv")
    save = "Object.assign(document.createElement('a'), {href: window.URL.createObjectURL(blob), download: 'a.csv'}).click()"
    spin = "this.animate([{rotate: '360deg'}], {duration: 900, iterations: Infinity})"
    attributes = {
        "link": f"href={url}",
        "new tab": f"href={url} target=_blank",
        "after a request": f"""onclick="fetch('{site.slow(0.2)}').then(() => location = '{url}')" """,
        "blob": f"""onclick="fetch('{url}').then((r) => r.blob()).then((blob) => {save})" """,
        "after a spinner": f"""onclick="const turning = {spin}; fetch('{site.serve("")}').then(() =>
            setTimeout(() => {{ turning.cancel(); location = '{url}' }}, 700))" """,
    }[how]
    space.visit(page := site.page(f"<a {attributes}>Export</a>"))
    result = space.tool("click", target="a")
    assert [(each["name"], each["state"], each["size"]) for each in result["downloads"]] == [("a.csv", "done", 3)]
    assert result["url"] == page and "busy" not in result


def test_waiting_for_an_address_an_element_and_a_download(space, site):
    url = site.serve("a,b", Content_Disposition="attachment; filename=late.csv")
    steps = ["history.pushState(0, '', '/orders/7?tab=1')", "later.hidden = false", f"location = '{url}'"]
    script = "".join(f"setTimeout(() => {{ {step} }}, {300 * number});" for number, step in enumerate(steps, 1))
    space.visit(site.page(f"""<button onclick="{script}">Go</button><p id=later hidden>Here"""))
    space.tool("click", target="button")
    assert space.tool("wait_for", url="**/orders/*?tab=1")["url"].endswith("/orders/7?tab=1")
    space.tool("wait_for", target="#later")
    assert space.value("later.hidden") is False
    assert space.tool("wait_for", download=True)["downloads"][0]["name"] == "late.csv"
    space.tool("press_key", key="a")
    for args, cause in [
        ({"url": "*/cart"}, "address"),
        ({"download": True}, "No download"),
        ({"target": "ul"}, "Nothing"),
    ]:
        assert cause in space.failure("wait_for", timeout=0.7, **args)["detail"]


def test_a_click_waits_for_a_dialog_that_follows_its_backdrop(space, site):
    fade = "shade.hidden = false; shade.animate({opacity: [0, 1]}, 300).onfinish = () => box.show()"
    shade = "<div id=shade hidden style='position:fixed;inset:0'></div>"
    space.visit(site.page(f"""<button onclick="{fade}">Choose</button>{shade}<dialog id=box>Pictures</dialog>"""))
    assert "busy" not in space.tool("click", target="button") and "Pictures" in space.snapshot()


def test_an_empty_snapshot_comes_with_a_word(space, site):
    space.visit(site.page("<div id=app></div>"))
    assert "still starting" in space.tool("snapshot")["busy"]
