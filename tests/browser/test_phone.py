"""A 390 by 844 touch screen, whose keyboard sends only input events."""

from playwright.sync_api import expect

from tests.support.desk import PHONE
from tests.support.relay import Relay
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
    assert in_reach(desk, "Done")
    assert tap_field(desk, 250, 120) == ["keys", "text", "email", "off"]
    for word in ("z", "zo", "zoe", "zoë"):  # Android composes each word, and may correct it.
        desk.compose(word)
    desk.keyboard.insert_text("zoe")
    desk.keyboard.insert_text("@example.comm")
    desk.page.evaluate("document.execCommand('delete')")
    site.expect("mail", "zoe@example.com")

    desk.page.set_viewport_size({"width": 390, "height": 480})  # The keyboard is up.
    assert eventually(lambda: in_reach(desk, "Done"))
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
    x, y = desk.at(1100, 600)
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
