"""A newcomer's first five minutes, on a server that has never run."""

import re
import sqlite3

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.servers.server import Server, handover
from tests.support.waiting import eventually

PASSWORD = "Portal-Pa55word!"
PORTAL_GREEN = (20, 83, 45)


@pytest.fixture
def new_server(tmp_path):
    server = Server(HANDOVER_DATA_DIR=tmp_path / "data")
    yield server
    server.stop()


def read_code(desk):
    """Copy the code off the live page, as a person might: again, if the picture was still coming in."""

    def copied():
        if not (rows := np.flatnonzero((desk.pixels()[:, 840] == (231, 243, 234)).all(axis=1)).tolist()):
            return None
        desk.click(500, (rows[0] + rows[-1]) / 2, click_count=3)
        for _ in range(5):
            desk.page.wait_for_timeout(200)
            desk.keyboard.press("ControlOrMeta+c")
            if code := re.search(r"\d{6}", desk.page.evaluate("navigator.clipboard.readText()")):
                return code
        return None

    desk.page.evaluate("navigator.clipboard.writeText('')")  # It may hold another test's digits.
    return eventually(copied, seconds=40)[0]


def test_the_whole_demo(new_server, desk_of):
    desk = desk_of(permissions=["clipboard-read", "clipboard-write"])
    page, link = desk.page, re.search(r"first admin: (\S+)", new_server.log)[1]
    page.goto(new_server.url)
    expect(page.get_by_text("The server printed a link when it started")).to_be_visible()
    page.goto(link)
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill("correct horse")
    desk.button("Create admin").click()
    assert page.request.get(link).status == 404
    # The agent drives. That takes only a moment, so its browser is paused while we look.
    [browser] = new_server.browsers()
    browser.suspend()
    desk.button("Run the demo").dblclick()
    overlay, composer = page.get_by_test_id("agent-overlay"), page.get_by_role("textbox", name="Message")
    running = "document.getAnimations().filter((each) => each.playState === 'running').length"
    expect(overlay).to_contain_text("Demo agent")
    assert page.evaluate(running) > 0
    browser.resume()

    # It hands off. Pressing Done too early makes it ask again.
    expect(desk.viewer).to_contain_text("Please sign in")
    expect(desk.viewer).to_contain_text("kept from the agent")
    expect(desk.canvas).to_have_count(1)
    expect(overlay).to_have_count(0)
    expect(composer).to_be_disabled()
    assert page.evaluate(running) == 0 < page.evaluate("document.getAnimations().length")
    desk.button("Done").click()
    expect(desk.viewer).to_contain_text("still shows its sign-in page")
    page.reload()
    desk.ready("claims")
    expect(page.locator("canvas")).to_have_count(1)
    desk.sees(700, 10, PORTAL_GREEN)

    # The first click claims the question, and is not lost.
    desk.click(640, 410)
    desk.button("Trust this site").click()
    desk.keyboard.type(PASSWORD)
    desk.keyboard.press("Shift+Tab")
    desk.keyboard.type("someone@example.com\n")
    code = read_code(desk)
    desk.keyboard.press("Tab")
    desk.keyboard.type(f"{code}\n")
    desk.sees(260, 200, (255, 255, 255))
    desk.done()

    transcript = page.get_by_role("list", name="Transcript")
    expect(transcript).to_contain_text("You have 3 open invoices, €1,520.70 in all")
    expect(desk.button("INV-2057: Cloud hosting, €1,290.00")).to_be_visible()
    assert handover("restart", **new_server.settings).returncode == 0  # The script goes on from where it was.
    desk.button("INV-2057: Cloud hosting, €1,290.00").click()
    expect(page.get_by_role("group", name="The request")).to_contain_text("€1,290.00")
    desk.button("Approve").click()
    expect(transcript).to_contain_text("I have paid INV-2057")
    receipt = transcript.get_by_role("link", name="receipt-INV-2057.txt").evaluate("(link) => link.href")
    assert "Cloud hosting" in page.request.get(receipt).text()
    expect(transcript).not_to_contain_text("Reading the invoices")
    expect(desk.viewer).to_have_count(0)
    expect(composer).to_be_enabled()
    expect(page.get_by_text("snapshot").first).to_be_hidden()
    page.get_by_text("Execution details").click()
    expect(page.locator("#calls li").first).to_have_text("navigate done")

    composer.fill("Thanks!")
    composer.press("Enter")
    expect(transcript).to_contain_text("I am only a script")
    expect(transcript.get_by_role("table")).to_have_count(1)

    with sqlite3.connect(new_server.folder / "handover.sqlite3") as database:
        told = database.execute(
            "select body ->> '$.question.status' from handover_agentevent where type = 'question_closed'"
        )
        assert told.fetchall() == [("done",)] * 4
        assert database.execute("select count(*) from handover_space").fetchall() == [(1,)]
    assert new_server.stores(PASSWORD) == []
    assert PASSWORD not in new_server.log + page.content()
    assert "Traceback" not in new_server.log
