"""Saved logins, and hand-offs that end by themselves, as a person sees them."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.cast import ok
from tests.support.sessions import SIGN, SessionSite


def test_a_hand_off_ends_by_itself_unless_the_person_stops_it(used_space, site, desk_of):
    space, desk = used_space, desk_of(used_space.cast.owner)
    for stops in (True, False):
        space.visit((shop := SessionSite(site)).url)
        question = space.hand_off(done_when=SIGN | {"url": f"*{shop.url[-9:]}"})
        desk.open(space.url, "claims")
        desk.click(600, 300)
        expect(desk.viewer).to_contain_text("This looks done. Handing back in")
        if stops:
            desk.button("Not yet").click()
        ended = ok(space.agent.get(f"/questions/{question['id']}", wait=6.5 if stops else 15))
        assert ended["status"] == ("pending" if stops else "done")
        ok(space.cast.owner.answer(question))
    expect(desk.page.get_by_role("list", name="Transcript")).to_contain_text("The page showed that it was done")


@pytest.mark.no_browser
def test_importing_on_the_page(cast, agent, server, desk_of):
    def choose(text):
        page.get_by_label("File").set_input_files({"name": "c.json", "mimeType": "", "buffer": text.encode()})
        desk.button("Show its sites").click()

    desk = desk_of(cast.owner)
    (page := desk.page).goto(f"{server.url}/logins")
    page.get_by_role("link", name="Import a login").click()
    page.get_by_label("Save it as").fill("shop")
    choose('[\n{"name": "a"}]')
    expect(page.get_by_role("alert")).to_contain_text("Line 2: this cookie has no value")
    choose(
        json.dumps(
            [{"name": "sid", "value": "cookie-value", "domain": host} for host in ("shop.example", "mail.example")]
        )
    )
    page.get_by_label("mail.example").uncheck()
    assert "cookie-value" not in page.content() and not agent.row.profiles.exists()
    desk.button("Import").click()
    card = page.get_by_role("region", name="shop")
    expect(card).to_contain_text(f"Imported by {cast.owner.name}")
    expect(card).not_to_contain_text("mail.example")
    agent.import_login("shop")
    page.reload()
    desk.button("Remove example.com").click()
    desk.button("Yes, remove").click()
    expect(card).not_to_contain_text("example.com")
    expect(card).to_contain_text("shop.example")
    desk.confirm("Forget the login")
    expect(card).to_contain_text("Empty")
    desk.confirm("Remove the card")
    expect(card).to_have_count(0)
