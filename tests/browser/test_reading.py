"""What an agent says and fetches is easy to read."""

import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.cast import ok
from tests.support.clients.desk import PHONE
from tests.support.clients.viewer import Remote
from tests.support.waiting import eventually


@pytest.mark.no_browser
def test_a_long_result_opens_at_its_first_line(cast, agent, desk_of):
    task, desk = agent.task(), desk_of(cast.owner, **PHONE)
    desk.page.goto(task["url"])
    ok(agent.post(f"/tasks/{task['id']}/finish", status="done", result="# Summary\n" + "- A finding\n" * 100))
    expect(desk.page.get_by_role("heading", name="Summary")).to_be_in_viewport()
    desk.page.reload()
    expect(desk.page.get_by_role("heading", name="Summary")).to_be_in_viewport()


@pytest.mark.no_browser
def test_a_long_agent_name_leaves_extend_in_reach(cast, desk_of):
    space, desk = cast.open_space(agent=cast.add_agent("w" * 100)), desk_of(cast.owner, **PHONE)
    desk.page.goto(space.hand_off()["url"])
    expect(desk.button("Extend")).to_be_in_viewport(ratio=1)


@pytest.mark.no_browser
def test_images_and_pdfs_have_previews_and_nothing_else_is_shown(cast, space, desk_of):
    Image.new("RGB", (30, 20), "red").save(picture := io.BytesIO(), "PNG")
    ok(space.upload("chart.PNG", picture.getvalue()), 201)
    pdf, svg = (ok(space.upload(name, b"<svg onload=alert(1)>"), 201)["id"] for name in ("a.pdf", "a.svg"))
    desk = desk_of(cast.owner)
    desk.page.goto(space.url)
    expect(desk.page.get_by_alt_text("Preview of chart.PNG")).to_have_js_property("naturalWidth", 30)
    with desk.page.expect_response(f"**/files/{pdf}/view") as response:
        desk.page.get_by_text("Preview", exact=True).click()
    assert response.value.headers["content-type"] == "application/pdf"
    assert cast.owner.page(f"/files/{svg}/view").status_code == 404


@pytest.mark.parametrize("runtime", ["box"])
def test_a_download_is_a_link_beside_the_picture_and_no_bubble_in_it(hold, site):
    file = site.serve("1,2", Content_Disposition="attachment; filename=report.csv")
    desk = hold(f"<a href={file} style=display:block;height:30px></a>")
    before = desk.canvas.bounding_box()["height"]
    desk.click(100, 15)
    link = desk.viewer.get_by_role("link", name="report.csv")
    assert desk.page.request.get(desk.page.evaluate("(link) => link.href", link.element_handle())).text() == "1,2"
    desk.page.wait_for_timeout(700)  # The bubble would have faded in by now.
    assert (desk.pixels()[:200] == 255).all() and desk.canvas.bounding_box()["height"] == before


def test_the_holder_alone_hears_the_page_and_silence_is_not_sent(hold, site, used_space):
    desk = hold(
        """<div style=height:100vh onclick="const sound = new AudioContext(), tone = new OscillatorNode(sound, {frequency: 1000});
        tone.connect(sound.destination); tone.start(); tone.stop(0.8); tone.onended = () => tell('ended')">"""
    )
    desk.page.evaluate(
        """{ window.heard = []; const start = AudioBufferSourceNode.prototype.start;
        AudioBufferSourceNode.prototype.start = function (when) { heard.push([...this.buffer.getChannelData(0)]); start.call(this, when) } }; 0"""
    )
    with Remote(used_space.cast.teammate, used_space) as other:
        other.send("listen", on=True)
        desk.button("Sound").click()
        desk.click(300, 300)
        site.expect("ended")

        def has_fallen_silent():
            count = desk.page.evaluate("heard.length")
            desk.page.wait_for_timeout(700)  # The page's audio is still open, and plays silence.
            return count and desk.page.evaluate("heard.length") == count

        eventually(has_fallen_silent)
        pieces = desk.page.evaluate("heard")
        other.sync()
    samples = np.concatenate(pieces)
    assert abs(np.abs(np.fft.rfft(samples)).argmax() * 24_000 / len(samples) - 1000) < 20
    assert "sound" not in {message["type"] for message in other.messages}
