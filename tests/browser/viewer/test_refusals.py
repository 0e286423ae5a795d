"""When the live page cannot be used, it says why, and what to do."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from tests.support.cast import ok
from tests.support.clients.desk import PHONE
from tests.support.servers.relay import Relay
from tests.support.sites.busy_page import BusyPage, send_and_hand_off


def test_a_person_whose_session_ended_while_they_were_away_can_sign_in_again(cast, space, desk_of):
    cast.owner.row.set_password("correct horse battery")
    cast.owner.row.save()
    ok(space.post("hand-off"))
    with Relay(cast.server.port) as link:
        desk = desk_of(**PHONE)
        desk.page.goto(space.url.replace(cast.server.url, link.url))

        def sign_in():
            desk.page.locator("[name=login]").fill(cast.owner.name)
            desk.page.locator("[name=password]").fill("correct horse battery")
            desk.keyboard.press("Enter")
            desk.ready("claims")

        sign_in()
        link.flowing.clear()
        link.cut()
        Session.objects.filter(pk=next(c["value"] for c in desk.context.cookies() if c["name"] == "sessionid")).delete()
        link.flowing.set()
        expect(desk.viewer).to_contain_text("You have been signed out")
        expect(desk.page.get_by_role("alert")).to_contain_text("You have been signed out")
        expect(desk.page.get_by_text("Reconnecting")).to_be_hidden()
        desk.page.get_by_role("alert").get_by_role("link", name="Sign in again").click()
        sign_in()


@pytest.mark.no_browser
def test_a_person_who_was_removed_is_shown_the_way_to_the_inbox(cast, space, desk_of):
    desk = desk_of(cast.owner)
    desk.page.goto(space.url)
    cast.admin.submit(f"/team/members/{cast.owner.row.memberships.get().pk}", role="none")
    desk.page.get_by_role("alert").get_by_role("link", name="Go to the inbox").click()
    expect(desk.page).to_have_url(cast.server.url + "/")


def test_the_viewer_says_that_it_is_waiting_for_the_agents_last_action(used_space, site, desk_of):
    space, desk = used_space, desk_of(used_space.cast.owner)
    with ThreadPoolExecutor() as pool, BusyPage(space, site) as page:
        claim = pool.submit(space.cast.owner.claim, send_and_hand_off(space, pool, "press_key"))
        desk.page.goto(space.url)
        expect(desk.viewer).to_contain_text("Waiting for the agent's last action")
        expect(desk.viewer).to_have_attribute("data-input", "no")
        page.go_on.set()
        ok(claim.result())
    desk.ready()
