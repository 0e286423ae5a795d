"""A space's options, WebGL, and a site's requests for permissions."""

import pytest

from tests.support.cast import Cast, ok, refused

OBSERVE = """const observe = () => ({
    languages: navigator.languages, zone: Intl.DateTimeFormat().resolvedOptions().timeZone,
    number: (1234.5).toLocaleString(), mobile: [navigator.userAgentData.mobile, /Mobile/.test(navigator.userAgent)],
});"""
LOCATE = """navigator.geolocation.getCurrentPosition(
    ({coords}) => tell('at', [coords.latitude, coords.longitude]), (error) => tell('at', error.code))"""
ZURICH = {"latitude": 47.37, "longitude": 8.54}


def test_pages_frames_workers_and_servers_all_see_the_options(runtime, cast, site):
    options = {"locale": "de_de", "timezone": "asia/tokyo", "geolocation": ZURICH, "permissions": ["Geolocation"]}
    space = cast.open_space(options=options | {"device": "phone"})
    assert space.get()["options"].items() >= {"locale": "de-DE", "timezone": "Asia/Tokyo"}.items()
    frame = site.page(f"<script>{OBSERVE} tell('frame', observe())</script>", site.other)
    worker = site.serve(f"{OBSERVE} postMessage(observe())", Content_Type="text/javascript")
    url = site.page(f"""<meta name=viewport content="width=device-width"><iframe src={frame}></iframe><script>{OBSERVE}
        tell("page", observe()); new Worker("{worker}").onmessage = ({{data}}) => tell("worker", data); {LOCATE};
        tell("screen", [innerWidth, screen.width, navigator.maxTouchPoints > 0, matchMedia("(pointer: coarse)").matches]);
        onclick = (event) => tell("click", [event.clientX, event.clientY])</script>""")
    space.visit(url)
    for place in ("page", "frame", "worker"):
        site.expect(
            place, {"languages": ["de-DE", "de"], "zone": "Asia/Tokyo", "number": "1.234,5", "mobile": [True] * 2}
        )
    site.expect("at", [47.37, 8.54])
    site.expect("screen", [412, 412, True, True])
    headers = {name.lower(): value for name, value in site.requests_to(url)[0].headers.items()}
    assert headers["accept-language"].startswith("de-DE,de") and headers["sec-ch-ua-platform"] == '"Android"'
    assert space.picture().shape == (840, 412, 3)
    space.tool("mouse_click_xy", x=400, y=800)
    site.expect("click", [400, 800])

    # A page that was not made for phones is laid out wider, and shown smaller.
    space.visit(
        site.page("<button style='margin:600px 0 0 800px;background:red;border:0' onclick='tell(`hit`)'>Hit</button>")
    )
    rows, columns = (space.picture() == (255, 0, 0)).all(axis=2).nonzero()
    space.tool("mouse_click_xy", x=columns.mean(), y=rows.mean())
    site.expect("hit")
    assert space.picture(fullPage=True).shape[1] == 412 and (space.picture(target="button")[1, 1] == (255, 0, 0)).all()
    assert space.picture().shape == (840, 412, 3)


def test_a_plain_space_has_client_hints_and_webgl_only_in_a_box(runtime, space, site):
    draw = "const gl = c.getContext('webgl2'); gl.clearColor(0, 1, 0, 1); gl.clear(gl.COLOR_BUFFER_BIT)"
    space.visit(url := site.page(f"<canvas id=c></canvas><script>{draw}</script>"))
    assert tuple(space.picture()[50, 50]) == ((0, 255, 0) if runtime == "box" else (255, 255, 255))
    offscreen = "['webgl', 'webgl2'].map((kind) => !!new OffscreenCanvas(1, 1).getContext(kind))"
    worker = f"new Worker(URL.createObjectURL(new Blob([`postMessage({offscreen})`])))"
    in_a_worker = f"new Promise((told) => {worker}.onmessage = (event) => told(event.data))"
    assert space.value(offscreen) == space.value(in_a_worker) == [runtime == "box"] * 2
    assert not space.value("navigator.gpu?.requestAdapter({forceFallbackAdapter: true}).then(Boolean)")
    hints = space.value("navigator.userAgentData.getHighEntropyValues(['fullVersionList', 'architecture'])")
    major = next(each["version"] for each in hints["brands"] if each["brand"] == "Chromium")
    assert hints["architecture"] and len(hints["fullVersionList"]) == len(hints["brands"])
    headers = {name.lower(): value for name, value in site.requests_to(url)[0].headers.items()}
    assert f" Chrome/{major}." in headers["user-agent"] and f'"Chromium";v="{major}"' in headers["sec-ch-ua"]
    assert "Headless" not in str([headers, hints])


def test_webgl_can_be_turned_off_and_a_named_proxy_carries_only_its_own_spaces(servers, tables, site):
    server = servers.with_settings(HANDOVER_WEBGL="Off", HANDOVER_PROXIES=f"Berlin = {site.other}")
    url = site.page("<script>tell('gl', !!new OffscreenCanvas(1, 1).getContext('webgl'))</script>")
    site.routes["http://shop.example/"] = lambda request: request.respond("<title>By proxy</title>")
    with Cast(server) as cast:
        (direct := cast.open_space()).visit(url)
        site.expect("gl", False)
        assert "was not found" in direct.failure("navigate", url="http://shop.example/")["detail"]
        assert (
            cast.open_space("proxied", options={"proxy": "berlin"}).visit("http://shop.example/")["title"] == "By proxy"
        )
        problem = refused(cast.agent.post("/spaces", name="x", options={"proxy": "paris"}), 400, "invalid")
        assert "berlin" in problem["detail"] and site.other not in str(problem)


@pytest.mark.no_browser
@pytest.mark.parametrize(
    "options",
    [
        {"locale": "German"},
        {"locale": "de --no-sandbox"},
        {"timezone": "../../etc/passwd"},
        {"geolocation": {"latitude": 91, "longitude": 0}},
        {"geolocation": {"latitude": 1}},
        {"permissions": ["root"]},
        {"device": "watch"},
        {"timeZone": "UTC"},
    ],
    ids=str,
)
def test_a_bad_option_is_named(agent, options):
    assert f"options.{next(iter(options))}" in str(
        refused(agent.post("/spaces", name="x", options=options), 400, "invalid")["errors"]
    )


@pytest.mark.no_browser
@pytest.mark.both_databases
def test_a_profile_remembers_the_options_that_it_was_signed_in_with(cast, agent):
    options = {"locale": "fr-CH", "device": "phone"}
    space = cast.open_space(profile="bank", options=options)
    refused(agent.post("/spaces", name="main", options={"locale": "en"}), 409, "name_conflict")
    ok(cast.owner.answer(space.hand_off(reason="auth")))
    ok(space.post("complete"))
    other = cast.open_space("other", profile="bank", options={"locale": "en"})
    assert other.get()["options"] == {"locale": "en", "device": "phone"}
    ok(other.post("complete"))
    assert cast.open_space("third", profile="bank").get()["options"] == options


def test_a_request_for_a_permission_waits_for_the_agent(runtime, cast, site):
    space = cast.open_space(options={"geolocation": ZURICH})
    ask = "Notification.requestPermission().then((answer) => tell('notify', answer))"
    space.visit(
        site.page(
            f"""<button id=where onclick="{LOCATE}">Where</button><button id=bell onclick="{ask}">Bell</button>"""
        )
    )
    dialog = space.tool("click", target="#where")["dialog"]
    assert (dialog["kind"], dialog["origin"], dialog["message"]) == (
        "permission",
        site.origin,
        "It wants to know your location.",
    )
    assert "Bell" in space.snapshot() and site.heard("at") == []
    space.tool("handle_dialog", accept=True)
    site.expect("at", [47.37, 8.54])
    assert "notifications" in space.tool("click", target="#bell")["dialog"]["message"]
    space.tool("handle_dialog", accept=False)
    site.expect("notify", "denied")
    assert "dialog" not in space.tool("click", target="#bell") | space.tool("click", target="#where")
