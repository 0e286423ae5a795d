"""The picture in a real viewer, and what happens when the connection fails."""

import base64

import pytest
from playwright.sync_api import expect

from tests.support.pictures import as_rgb, difference
from tests.support.servers.relay import Relay
from tests.support.waiting import eventually

FIELD = "<input id=f type=password style='position:fixed;inset:0;width:100%;height:100%'>"
COLOURED_TEXT = "".join(
    f"<p style='color:hsl({n * 37} 80% 35%)'>Line {n} {'of a long text, ' * 9}</p>" for n in range(300)
)


def test_after_scrolling_the_canvas_matches_the_screen_and_a_still_page_sends_nothing(hold, site, used_space):
    desk = hold(
        f"<html style=scrollbar-width:none><nav style='position:fixed;right:0;background:teal'>Fixed</nav>{COLOURED_TEXT}<script>onscroll = () => tell('y', scrollY)</script>"
    )
    frames = []
    desk.page.on(
        "websocket",
        lambda socket: socket.on("framereceived", lambda data: isinstance(data, bytes) and frames.append(data)),
    )
    desk.reload()
    desk.mouse.move(*desk.at(600, 300))
    for step in [53] * 20 + [-31] * 5:
        desk.mouse.wheel(0, step)
    site.expect("y", 905)

    def still():
        count = len(frames)
        desk.page.wait_for_timeout(1500)
        return len(frames) == count

    eventually(still)
    canvas = desk.pixels()
    desk.done()
    assert not difference(canvas, as_rgb(base64.b64decode(used_space.tool("screenshot")["data"])))


@pytest.mark.parametrize("runtime", ["box"])
def test_a_dropped_socket_and_twenty_reloads_lose_nothing(hold, site, server, used_space):
    with Relay(server.port) as relay:
        desk = hold(FIELD, via=relay)
        desk.click(600, 300)
        desk.keyboard.type("first")
        site.expect("f", "first")
        relay.flowing.clear()
        relay.cut()
        expect(desk.viewer).to_contain_text("Reconnecting… This picture may be old")
        desk.keyboard.type("never sent")
        relay.flowing.set()
        desk.ready()
        desk.keyboard.type(" second")
        site.expect("f", "first second")
        for _ in range(20):
            desk.page.reload()
            assert used_space.post("tools/snapshot").status_code == 423
        desk.ready()
        desk.viewer.locator(".keys").focus()
        desk.keyboard.type(" third")
        site.expect("f", "first second third")


@pytest.mark.parametrize("runtime", ["box"])
def test_a_stale_picture_says_so_and_input_that_was_held_up_is_dropped(hold, site, server):
    with Relay(server.port) as relay:
        desk = hold(FIELD, via=relay)
        desk.click(600, 300)
        desk.keyboard.type("a")
        site.expect("f", "a")
        relay.flowing.clear()
        desk.keyboard.type("held up")
        expect(desk.viewer).to_contain_text("this picture may be old")
        desk.page.wait_for_timeout(5000)
        relay.flowing.set()
        desk.ready()
        desk.keyboard.type("b")
        site.expect("f", "ab")
