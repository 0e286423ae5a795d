"""A person at the very desktop that the agent was using."""

import base64
import hashlib

import psutil
from playwright.sync_api import expect

from tests.support.cast import ok
from tests.support.pictures import as_rgb
from tests.support.waiting import becomes, eventually

PASSPHRASE = "Corr3ct hörse @battery!"
# It knows only a hash, and turns the terminal green for the right passphrase.
UNLOCK = f"""read -rsp 'Passphrase: ' given
[ "$(printf %s "$given" | sha256sum)" = "{hashlib.sha256(PASSPHRASE.encode()).hexdigest()}  -" ] && printf '\\e]11;#00ff00\\a'
"""


def test_a_person_types_a_passphrase_into_the_agents_terminal(cast, server, desk_of):
    space = cast.open_space(agent=cast.add_agent("allowed", "desktop"), kind="desktop")
    ok(space.upload("unlock.sh", UNLOCK.encode()), 201)
    space.tool("desktop_click", x=1000, y=300)
    space.tool("desktop_type", text="bash unlock.sh\n")
    eventually(lambda: ["bash", "unlock.sh"] in (each.info["cmdline"] for each in psutil.process_iter(["cmdline"])))
    question = ok(space.post("box-help", instruction="Please enter the passphrase", reason="auth"))["question"]

    desk = desk_of(cast.owner)
    desk.open(question["url"], "claims")
    expect(desk.viewer).to_contain_text("Desktop")
    desk.click(1000, 300)
    desk.keyboard.type(f"{PASSPHRASE}x")
    desk.keyboard.press("Backspace")
    desk.keyboard.press("Enter")
    desk.sees(1100, 500, (0, 255, 0))
    desk.click(110, 703)  # The launcher's button for the program that the server lists.
    expect(desk.page.get_by_role("link", name="launched.txt")).to_be_visible()
    desk.done()

    becomes(lambda: tuple(as_rgb(base64.b64decode(space.tool("desktop_screenshot")["data"]))[500, 1100]), (0, 255, 0))
    assert space.tool("exec", command="echo Unlocked > report.txt")["exit_code"] == 0
    with desk.page.expect_download() as download:
        desk.page.get_by_role("link", name="report.txt").click()
    assert download.value.path().read_text() == "Unlocked\n"
    assert server.stores(PASSPHRASE) == [] and PASSPHRASE not in desk.page.content()
