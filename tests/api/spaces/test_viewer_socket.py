"""The viewer's socket, from a client that misbehaves."""

import contextlib
import json

import pytest
from websockets.exceptions import ConnectionClosed

from handover.host.picture.stream import MAX_WINDOW
from tests.support.cast import ok
from tests.support.clients.viewer import Remote
from tests.support.waiting import eventually

NOISE = """<canvas id=c width=1280 height=720 style=position:fixed;inset:0></canvas><script>
    const context = c.getContext("2d"); let frames = 0, stop = false;
    onkeydown = () => stop = true;
    (function draw() {
      for (let i = 0; i < 300; i++) { context.fillStyle = `hsl(${Math.random() * 360} 90% 50%)`; context.fillRect(Math.random() * 1280, Math.random() * 720, 60, 60) }
      if (++frames % 20 == 0) tell("frames", frames);
      if (stop) { context.fillStyle = "lime"; context.fillRect(0, 0, 1280, 720) } else requestAnimationFrame(draw);
    })()</script>"""


@pytest.mark.parametrize(
    ("messages", "code"),
    [
        (["{"], 4400),
        ([b"binary"], 4400),
        ([json.dumps({"type": "key", "down": True, "key": "typed-secret", "extra": 1})], 4400),
        (['{"type": "pointer", "x": NaN, "y": 1, "buttons": 0}'], 4400),
        ([json.dumps({"type": "paste", "text": "x" * 100_001})], 4400),
        (["x" * 1_100_000], 1009),
        ([json.dumps({"type": "ack", "seq": 0})] * 20_000, 4429),
    ],
    ids=["not json", "binary", "extra key", "not a number", "long paste", "oversized", "too frequent"],
)
def test_a_bad_message_closes_that_socket_with_a_reason_and_harms_nothing_else(used_space, site, messages, code):
    space, owner = used_space, used_space.cast.owner
    space.visit(site.page("<input id=f autofocus>"))
    ok(owner.claim(space.hand_off()))
    with Remote(owner, space) as good, Remote(owner, space) as bad:
        with contextlib.suppress(ConnectionClosed):
            for message in messages:
                bad.socket.send(message)
        with pytest.raises(ConnectionClosed) as closed:
            while True:
                bad.socket.recv(15)
        assert (closed.value.rcvd.code, bool(closed.value.rcvd.reason)) == (code, True)
        good.type("fine")
    site.expect("f", "fine")
    assert owner.server.stores("typed-secret") == []


def test_only_the_holder_gets_the_picture_or_is_heard(runtime, used_space, site):
    space, cast = used_space, used_space.cast
    space.visit(
        url := site.page("<input id=f autofocus oninput='document.title = value; document.body.bgColor = `blue`'>")
    )
    with Remote(cast.admin, space) as admin, Remote(cast.viewer, space) as viewer, Remote(cast.owner, space) as holder:
        admin.until_colour(600, 300, (255, 255, 255))
        holder.type("too early")
        ok(cast.owner.claim(space.hand_off()))
        for other in (admin, viewer):
            other.until("state", lambda state: state["hidden_by"] == cast.owner.name)
            other.frames.clear()
            other.send("text", text="intruder")
            other.send("go", url=site.other)
            other.send("fields")
        holder.type("private")
        holder.until_colour(600, 300, (0, 0, 255))
        for other in (admin, viewer):
            for _ in range(2):
                other.until("tick")
            assert other.frames == [] and "private" not in str(other.messages)
    ok(space.post("take-over"))
    assert space.value("[f.value, location.href]") == ["private", url]


@pytest.mark.parametrize("runtime", ["box"])
def test_a_viewer_that_stops_reading_costs_nothing_and_then_gets_the_newest_picture(runtime, used_space, site):
    space, owner = used_space, used_space.cast.owner
    space.visit(site.page(NOISE))
    ok(owner.claim(space.hand_off()))
    with Remote(owner, space) as stalled:
        stalled.until("frame")
        stalled.frames.clear()
        start = site.last("frames") or 0
        eventually(lambda: (site.last("frames") or 0) > start + 100, seconds=60)
        with Remote(owner, space) as other:
            other.press("x")
            other.until_colour(1270, 710, (0, 255, 0))
        stalled.until_colour(1270, 710, (0, 255, 0))
        assert sum(map(len, stalled.frames)) < MAX_WINDOW


def test_no_picture_is_captured_while_nobody_watches(runtime, server, used_space, site):
    def servers_work_while_the_page_draws():
        process = server.host
        before, start = sum(process.cpu_times()[:2]), site.last("frames") or 0
        eventually(lambda: (site.last("frames") or 0) >= start + 100, seconds=60)
        return sum(process.cpu_times()[:2]) - before

    used_space.visit(site.page(NOISE))
    with Remote(used_space.cast.owner, used_space) as person:
        watched = servers_work_while_the_page_draws()
        person.send("visible", visible=False)
        person.sync()
        hidden = servers_work_while_the_page_draws()
    assert max(hidden, servers_work_while_the_page_draws()) < watched / 2


def test_sync_is_answered_while_the_picture_is_hidden(used_space):
    """It is also hidden from a new holder for a moment, and their Done waits for this answer."""
    cast = used_space.cast
    ok(cast.owner.claim(used_space.hand_off()))
    with Remote(cast.teammate, used_space) as hidden:
        hidden.sync()
        assert hidden.frames == [] and "page" not in [message["type"] for message in hidden.messages]
