"""A 390 by 844 touch screen, whose keyboard sends only input events."""

import pytest
from playwright.sync_api import expect

from tests.support.clients.desk import PHONE
from tests.support.servers.relay import Relay
from tests.support.waiting import becomes, eventually

FIELD = "style='position:absolute;left:{}px;top:{}px;width:300px;height:40px'".format
KEYBOARD = "(({className, type, inputMode, autocomplete}) => [className, type, inputMode, autocomplete])(document.activeElement)"
# What the focused input was as each tap ended. A phone opens its keyboard only for a focus made by then.
WATCH_TAPS = f"addEventListener('touchend', () => (window.atTap = {KEYBOARD}))"


def tap_field(desk, x, y):
    desk.page.evaluate(WATCH_TAPS)
    expect(desk.viewer).to_have_attribute("data-fields", "known")
    desk.tap(x, y)
    return desk.page.evaluate("atTap")


def at_desktop_size(desk):
    desk.has_picture(780)
    desk.button("Desktop size").tap()
    desk.has_picture(2560)
    return desk


def in_reach(desk, name):
    box, screen = desk.button(name).bounding_box(), desk.page.viewport_size
    return box["y"] >= 0 and box["y"] + box["height"] <= screen["height"] and box["x"] + box["width"] <= screen["width"]


def test_the_keyboard_matches_the_field_and_the_view_zooms_to_it(hold, site):
    code = site.page(f"<input id=code autocomplete=one-time-code {FIELD(20, 20)}>", site.other)
    desk = hold(
        f"""<input id=mail type=email {FIELD(100, 100)}><input id=pass type=password {FIELD(100, 300)}>
        <iframe src={code} style='position:absolute;left:800px;top:500px;width:400px;border:0'></iframe>""",
        **PHONE,
    )
    assert in_reach(at_desktop_size(desk), "Done")
    assert tap_field(desk, 250, 120) == ["keys", "text", "email", "off"]
    for word in ("z", "zo", "zoe", "zoë"):  # Android composes each word, and may correct it.
        desk.compose(word)
    desk.keyboard.insert_text("zoe")
    desk.keyboard.insert_text("@example.comm")
    desk.page.evaluate("document.execCommand('delete')")
    site.expect("mail", "zoe@example.com")

    desk.page.set_viewport_size({"width": 390, "height": 480})  # The keyboard is up.
    assert eventually(lambda: in_reach(desk, "Done"))
    expect(desk.viewer.get_by_text("Please sign in")).to_be_in_viewport(ratio=1)
    desk.keyboard.press("Tab")
    becomes(lambda: desk.page.evaluate(KEYBOARD), ["keys", "password", "text", "off"])
    desk.keyboard.insert_text("pä55 word")
    site.expect("pass", "pä55 word")

    desk.keyboard.press("Tab")
    becomes(lambda: desk.page.evaluate(KEYBOARD), ["keys", "text", "numeric", "one-time-code"])
    (left, top), (right, bottom) = desk.at(820, 520), desk.at(1120, 560)
    assert 0 <= left < right <= 390 and 50 < top < bottom < 430 and right - left > 280
    desk.keyboard.insert_text("914273")
    site.expect("code", "914273")
    desk.button("Done").tap()
    expect(desk.page.get_by_test_id("agent-overlay")).to_be_visible()


def test_swipe_scrolls_pinch_zooms_and_a_long_press_drags(hold, site):
    desk = hold(
        """<p style=height:5000px></p><body onclick="tell('click', [event.clientX, event.clientY])" onscroll="tell('y', scrollY)">
        <input id=slider type=range value=0 style='position:fixed;top:100px;left:0;width:1000px;height:60px;margin:0'>""",
        **PHONE,
    )
    x, y = at_desktop_size(desk).at(1100, 600)
    desk.touch("Start", (x, y))
    for step in range(1, 11):
        desk.touch("Move", (x, y - step * 12))
    desk.touch("End")
    eventually(lambda: (site.last("y") or 0) > 350)
    assert site.heard("click") == []

    desk.touch("Start", desk.at(8, 130))
    desk.page.wait_for_timeout(600)
    for step in range(1, 6):
        desk.touch("Move", desk.at(step * 220, 130))
    desk.touch("End")
    site.expect("slider", "100")

    width, (x, y) = desk.canvas.bounding_box()["width"], desk.at(640, 400)
    desk.touch("Start", (x - 20, y), (x + 20, y))
    for step in range(3, 9):
        desk.touch("Move", (x - step * 10, y), (x + step * 10, y))
    desk.touch("End")
    becomes(lambda: round(desk.canvas.bounding_box()["width"] / width), 4)
    site.forget()
    desk.tap(650, 410)
    got_x, got_y = eventually(lambda: site.last("click"))
    assert abs(got_x - 650) <= 2 and abs(got_y - 410) <= 2
    assert in_reach(desk, "Done")


def test_switching_to_another_app_and_back_loses_nothing(hold, site, server, used_space):
    def set_hidden(hidden):
        desk.page.evaluate(
            """(value) => { Object.defineProperty(document, "hidden", { value, configurable: true });
            document.dispatchEvent(new Event("visibilitychange")) }""",
            hidden,
        )

    with Relay(server.port) as relay:
        desk = hold(f"<input id=code {FIELD(100, 100)}>", via=relay, **PHONE)
        desk.has_picture(780)
        tap_field(desk, 250, 120)
        desk.keyboard.insert_text("914")
        site.expect("code", "914")
        set_hidden(True)
        relay.cut()  # Phones close the sockets of a page that is out of sight.
        expect(desk.viewer).to_contain_text("Reconnecting")
        assert used_space.get()["holder"] == used_space.cast.owner.name
        set_hidden(False)
        desk.ready()
        desk.keyboard.insert_text("273")
        site.expect("code", "914273")


def test_a_responsive_page_takes_the_phones_size_and_the_agent_gets_its_own_back(hold, site, used_space):
    desk = hold(
        f"""<meta name=viewport content="width=device-width"><style>@media (width < 600px) {{ html {{ background: lime }} }}</style>
        <input id=f {FIELD(20, 20)}><select id=s {FIELD(20, 100)}><option>One<option>Two</select>
        <a href={site.page("<body style=background:blue>")} target=_blank {FIELD(20, 200)}>Popup</a>""",
        **PHONE,
    )
    desk.has_picture(780)
    desk.sees(300, 300, (0, 255, 0))
    assert desk.canvas.bounding_box()["width"] == 390
    tap_field(desk, 100, 40)
    desk.keyboard.insert_text("kept")
    site.expect("f", "kept")
    desk.tap(100, 120)
    desk.viewer.get_by_role("option", name="Two").click()
    site.expect("s", "Two")
    desk.tap(40, 210)
    desk.sees(370, 400, (0, 0, 255))
    desk.has_picture(780)
    desk.button("Done").tap()
    assert used_space.control(wait=15)["agent_has_control"]
    assert used_space.picture().shape[:2] == (720, 1280)
    used_space.tool("tabs", action="select", index=0)
    assert used_space.picture().shape[:2] == (720, 1280)
    assert used_space.value("[innerWidth, innerHeight, devicePixelRatio, f.value]") == [1280, 720, 1, "kept"]


@pytest.mark.parametrize("runtime", ["box"])
def test_zoom_shows_the_label_stays_at_a_select_and_resets_on_a_new_page(hold, site):
    desk = hold(
        f"""<form action={site.page("Next")}><label for=f {FIELD(520, 300)}>Account</label><input id=f {FIELD(640, 300)}>
        <select id=s onfocus="tell('select')" {FIELD(640, 350)}><option>One</select></form>""",
        **PHONE,
    )
    tap_field(at_desktop_size(desk), 800, 320)
    zoomed = eventually(lambda: (box := desk.canvas.bounding_box())["width"] > 800 and box)
    assert desk.at(520, 300)[0] >= 0
    desk.keyboard.press("Tab")
    site.expect("select")
    expect(desk.viewer.locator(".keys")).not_to_be_focused()
    assert desk.canvas.bounding_box() == zoomed
    tap_field(desk, 800, 320)
    desk.keyboard.press("Enter")
    becomes(lambda: desk.canvas.bounding_box()["width"], 390)


def test_a_laptop_gets_a_sharp_picture_of_the_same_layout(hold, site):
    desk = hold(
        "<p style=height:700px onclick=\"tell('click', [event.x, event.y, innerWidth])\">", device_scale_factor=2
    )
    desk.has_picture(2560)
    desk.click(1000.5, 500.5)
    x, y, width = eventually(lambda: site.last("click"))
    assert abs(x - 1000) <= 2 and abs(y - 500) <= 2 and width == 1280


@pytest.mark.parametrize("runtime", ["box"])
def test_the_paste_button_works_with_and_without_the_clipboards_permission(hold, site):
    desk = hold(
        f"<input id=f type=password {FIELD(20, 20)}>", permissions=["clipboard-read", "clipboard-write"], **PHONE
    )
    desk.has_picture(780)
    tap_field(desk, 100, 40)
    desk.page.evaluate("navigator.clipboard.writeText('from the ')")
    desk.button("Paste").tap()
    site.expect("f", "from the ")
    desk.page.evaluate("delete Navigator.prototype.clipboard")  # as on plain HTTP
    desk.button("Paste").tap()
    desk.page.get_by_label("Paste here instead").fill("manager")
    desk.button("Send to the page").click()
    site.expect("f", "from the manager")
