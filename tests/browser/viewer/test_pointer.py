"""The mouse, through the real viewer."""

import time

import pytest
from playwright.sync_api import expect

from tests.support.cast import ok
from tests.support.clients.viewer import Remote
from tests.support.waiting import becomes, eventually

CLICKS = "<script>onclick = (e) => tell('click', [e.clientX, e.clientY, innerWidth, innerHeight])</script>"


def hits_the_corners(desk, site, width=1280, height=720):
    for x, y in [(5, 5), (width - 5, 5), (5, height - 5), (width - 5, height - 5)]:
        site.forget()
        desk.click(x, y)
        got_x, got_y, *size = eventually(lambda: site.last("click"))
        assert abs(got_x - x) <= 2 and abs(got_y - y) <= 2 and size == [width, height]


@pytest.mark.parametrize("ratio", [1, 1.5, 3])
def test_pointing_is_exact_inline_expanded_and_after_a_resize(hold, site, ratio):
    desk = hold(CLICKS, device_scale_factor=ratio)
    desk.has_picture(round(1280 * min(ratio, 2)))
    hits_the_corners(desk, site)
    desk.button("Expand").click()
    becomes(lambda: round(desk.canvas.bounding_box()["width"]) > 1280, True)
    hits_the_corners(desk, site)
    desk.page.set_viewport_size({"width": 900, "height": 700})
    becomes(lambda: round(desk.canvas.bounding_box()["width"]), 900)
    hits_the_corners(desk, site)


def test_pointing_is_exact_in_a_popup_and_in_a_resized_space(hold, site, used_space):
    popup = site.page(f"<body style=background:blue>{CLICKS}", site.other)
    used_space.tool("resize", width=1000, height=800)
    try:
        desk = hold(f"<script>onclick = () => open('{popup}', '', 'width=400,height=300')</script>")
        desk.click(300, 300)
        desk.sees(5, 5, (0, 0, 255))
        desk.sees(995, 795, (0, 0, 255))
        hits_the_corners(desk, site, 1000, 800)
    finally:
        used_space.post("take-over")
        used_space.tool("resize", width=1280, height=720)


def test_a_click_is_not_queued_behind_a_flood_of_moves(hold, site, used_space):
    # Each move keeps this page busy for longer than the gap between two.
    slow = "moves = 0; onmousemove = () => { moves++; for (const end = Date.now() + 20; Date.now() < end; ); }"
    hold(f"<script>{slow}; onclick = () => tell('moves before the click', moves)</script>")
    with Remote(used_space.cast.owner, used_space) as person:
        for number in range(600):
            person.send("pointer", x=number, y=100, buttons=0)
        person.click(700, 100)
        assert eventually(lambda: site.last("moves before the click")) < 60


def test_clicks_that_arrive_together_count_as_double_and_triple(hold, site, used_space):
    hold("<script>counts = []; onclick = (e) => counts.push(e.detail) == 30 && tell('counts', counts)</script>")
    with Remote(used_space.cast.owner, used_space) as person:
        for x in range(100, 1100, 100):
            for _ in range(3):
                person.click(x, 100)
        site.expect("counts", [1, 2, 3] * 10)


def test_double_click_wheel_drag_and_hold(hold, site):
    desk = hold(
        """<style>body > * { position: fixed; left: 0; width: 400px; height: 100px; margin: 0 }</style>
        <p style=top:0 ondblclick="tell('double')" onclick="tell('shift', event.shiftKey)"></p>
        <div style="top:100px;overflow:auto" onscroll="tell('scrolled', this.scrollTop)"><p style=height:2000px></div>
        <input style=top:200px id=slider type=range value=0 onchange="tell('set', value)">
        <p style=top:300px onpointerdown="t = setTimeout(tell, 400, 'held')" onpointerup="clearTimeout(t); tell('let go')"></p>
        <p style=top:400px draggable=true>Drag</p><p style=top:500px ondragover="return false" ondrop="tell('dropped')"></p>""",
        viewport={"width": 1100, "height": 700},
    )
    desk.mouse.dblclick(*desk.at(200, 50))
    site.expect("double")
    desk.keyboard.down("Shift")
    desk.click(100, 50)
    desk.keyboard.up("Shift")
    site.expect("shift")

    scroller = desk.page.locator(".scroller")
    before = scroller.evaluate("(each) => each.scrollTop")
    desk.mouse.move(*desk.at(200, 150))
    desk.mouse.wheel(0, 137)
    site.expect("scrolled", 137)
    desk.mouse.wheel(0, -500)
    site.expect("scrolled", 0)
    assert scroller.evaluate("(each) => each.scrollTop") == before > 0

    desk.mouse.move(*desk.at(8, 250))
    desk.mouse.down()
    desk.mouse.move(1095, 5, steps=8)
    desk.mouse.up()
    site.expect("set", "100")

    desk.mouse.move(*desk.at(200, 350))
    desk.mouse.down()
    site.expect("held")
    desk.mouse.up()
    site.expect("let go")

    desk.mouse.move(*desk.at(200, 450))
    desk.mouse.down()
    for y in range(460, 560, 10):
        desk.mouse.move(*desk.at(200, y))
        desk.page.wait_for_timeout(30)
    desk.mouse.up()
    site.expect("dropped")


def test_keys_never_overtake_the_click_that_chose_their_field(hold, site, used_space):
    hold("".join(f"<input id=f{number} style='display:block;height:60px'>" for number in range(8)))
    with Remote(used_space.cast.owner, used_space) as person:
        for number in range(8):
            person.click(50, number * 66 + 30)
            person.send("text", text=str(number) * 3)
        person.sync()
    becomes(lambda: [site.last(f"f{number}") for number in range(8)], [str(number) * 3 for number in range(8)])


@pytest.mark.parametrize("runtime", ["box"])
def test_keys_wait_for_a_click_that_a_busy_display_holds_up(hold, site, used_space, server):
    hold("<input id=name autofocus style='display:block;height:60px'><input id=password style=height:60px>")
    displays = server.displays()
    with Remote(used_space.cast.owner, used_space) as person:
        for display in displays:
            display.suspend()
        person.click(50, 100)
        person.send("text", text="secret")
        time.sleep(0.6)
        for display in displays:
            display.resume()
        site.expect("password", "secret")
    assert site.heard("name") == []


def test_a_click_never_overtakes_the_answer_to_a_dialog(runtime, site, used_space, server):
    script = "let n = 0; onclick = (event) => event.clientX < 300 ? prompt() : tell('clicks', ++n)"
    used_space.visit(site.page(f"<script>{script}</script>"))
    ok(used_space.cast.owner.claim(used_space.hand_off()))
    browsers = server.browsers()
    with Remote(used_space.cast.owner, used_space) as person:
        for clicks in range(1, 13):
            person.click(100, 600)
            prompt = person.until("page", lambda page: page["prompt"])["prompt"]
            for browser in browsers:
                browser.suspend()
            person.send("reply", prompt=prompt["id"], accept=True)
            person.click(600, 600)
            time.sleep(0.05)
            for browser in browsers:
                browser.resume()
            site.expect("clicks", clicks)
            person.sync()


@pytest.mark.parametrize("runtime", ["box"])
def test_the_pointers_shape_follows_the_page(hold):
    desk = hold("<a href=/ style=display:block;height:100px></a><input style=height:100px>")
    for x, y, shape in [(50, 50, "pointer"), (50, 150, "text"), (600, 500, "default")]:
        desk.mouse.move(*desk.at(x, y), steps=3)
        expect(desk.canvas).to_have_css("cursor", shape)
