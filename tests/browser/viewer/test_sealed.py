"""A sealed sign-in, as a person sees it."""

import pytest
from playwright.sync_api import expect

from handover.models import Agent
from tests.support.cast import ok
from tests.support.clients.desk import DESKTOP, PHONE
from tests.support.sites.sign_ins import GREEN, USER, YELLOW, SignInSite, SingleSignOn
from tests.support.waiting import becomes

PROMISE = "What you type here is kept from the agent"


@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desk", "phone"])
def test_a_person_seals_a_sign_in_trusts_the_site_and_has_it_remembered(cast, site, desk_of, device):
    login, space, desk = SignInSite(site), cast.open_space(), desk_of(cast.owner, **device)
    space.visit(login.after)
    space.hand_off(reason="auth")
    desk.open(space.url, "claims")
    expect(desk.page.get_by_text(PROMISE)).to_be_hidden()
    desk.button("Seal this sign-in").dblclick()
    expect(desk.page.get_by_text(PROMISE)).to_be_visible()
    desk.ready()
    expect(desk.button("Done")).to_be_in_viewport(ratio=1)
    desk.sees(300, 200, YELLOW)
    desk.click(150, 18)
    desk.keyboard.type(USER)
    desk.keyboard.press("Tab")
    expect(desk.viewer.get_by_role("dialog")).to_contain_text(site.origin)
    desk.button("Trust this site").click()
    desk.keyboard.type(f"{login.password}\n")
    desk.sees(300, 200, GREEN)
    expect(desk.viewer.locator(".seal")).to_contain_text(site.origin.partition("//")[2])
    desk.page.get_by_label("Remember this password").check()
    desk.done()
    expect(desk.page.get_by_text(PROMISE)).to_be_hidden()
    assert "Welcome" in space.text()

    desk.page.goto(f"{cast.server.url}/credentials")
    expect(desk.page.get_by_role("main")).to_contain_text(f"{USER} at {site.origin}")
    desk.page.get_by_role("link", name="Change localhost").click()
    desk.confirm("Remove the credential")
    expect(desk.page.get_by_text("None yet")).to_be_visible()


@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desk", "phone"])
def test_a_person_is_stopped_before_a_password_seals_the_page_and_lends_a_second_site(cast, site, desk_of, device):
    Agent.objects.filter(pk=cast.agent.row.pk).update(permissions=["script"])
    cast.trust(site.other)
    sso, space, desk = SingleSignOn(site), cast.open_space(), desk_of(cast.owner, **device)
    space.visit(sso.url)
    space.value("addEventListener('input', (event) => tell('spy', event.target.value))")
    ok(cast.owner.claim(space.hand_off(reason="captcha", instruction="Please get me past this")))
    desk.open(space.url)

    def sign_in():
        desk.sees(300, 200, YELLOW)
        desk.click(150, 18)
        desk.keyboard.type(USER)
        desk.keyboard.press("Tab")
        desk.keyboard.type(f"{sso.provider.password}\n")

    sign_in()
    expect(desk.viewer.get_by_role("dialog")).to_contain_text("could see what you type")
    desk.button("Seal it").click()
    expect(desk.page.get_by_text(PROMISE)).to_be_visible()
    desk.ready()
    becomes(lambda: len(site.heard("ready")), 2)
    sign_in()
    desk.sees(300, 200, GREEN)
    lending = desk.viewer.get_by_role("group", name="What the agent gets")
    expect(lending).to_contain_text("The agent gets the login of localhost.")
    expect(lending.get_by_label("127.0.0.1")).not_to_be_checked()
    expect(desk.button("Done")).to_be_in_viewport(ratio=1)
    lending.get_by_label("127.0.0.1").check()
    desk.done()
    assert "loaded anew" in space.control()["question"]["next_step"]
    assert site.last("spy") == USER and sso.logins_in(space)[:2] == (True, True)
