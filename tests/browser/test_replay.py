"""Watching a replay: by keyboard, on a phone, and from the exported file."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.clients.desk import PHONE
from tests.support.replays import add_steps

pytestmark = pytest.mark.no_browser


def shows(page, number):
    expect(page.locator(".caption strong")).to_have_text(f"Clicked the button “Pay <b>{number - 1}”")
    expect(page.get_by_role("img", name=f"The page at step {number}")).to_be_visible()
    expect(page.locator(".mark")).to_be_visible()
    picture, mark = (page.locator(each).bounding_box() for each in (".shot img", ".mark"))
    assert (mark["y"] - picture["y"]) / picture["height"] == pytest.approx(0.1, abs=0.01)


def test_a_replay_is_stepped_and_played_by_keyboard_and_its_file_opens_offline(cast, space, desk_of, tmp_path):
    add_steps(space, 60)
    page = (desk := desk_of(cast.owner)).page
    page.goto(space.url)
    page.get_by_role("link", name="Replay").click()
    shows(page, 1)
    for key, number in [("ArrowRight", 2), ("End", 60), ("ArrowLeft", 59), ("Home", 1)]:
        page.keyboard.press(key)
        shows(page, number)
    page.get_by_role("slider", name="Step").fill("24")
    page.keyboard.press("Space")
    shows(page, 26)
    desk.button("Pause").click()
    page.wait_for_url(re.compile(r"/replay\?step=2[6-9]"))
    page.goto(page.url.partition("?")[0] + "?step=51")
    shows(page, 51)

    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    download.value.save_as(file := tmp_path / "replay.html")
    offline = desk_of(offline=True).page
    offline.goto(f"{file.as_uri()}#step=40")
    shows(offline, 40)
    offline.keyboard.press("End")
    shows(offline, 60)


def test_a_replay_fits_a_phone_and_follows_a_swipe(cast, space, desk_of):
    add_steps(space, 3)
    page = (desk := desk_of(cast.owner, **PHONE)).page
    page.goto(f"{cast.server.url}/tasks/{space.task['id']}/replay")
    desk.button("Next").tap()
    shows(page, 2)
    desk.touch("Start", (300, 200))
    desk.touch("Move", (100, 200))
    desk.touch("End")
    shows(page, 3)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    for name in ("Previous", "Play", "Next"):
        expect(desk.button(name)).to_be_in_viewport(ratio=1)
