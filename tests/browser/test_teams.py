"""A team in real browsers."""

import time

import pytest
from playwright.sync_api import expect

from handover.actions.logins import login_versions
from handover.protocol.logins.entries import Login
from tests.support.cast import ok
from tests.support.clients.desk import PHONE
from tests.support.clients.programs import CLIENTS
from tests.support.waiting import eventually

FIELD = "<body style=background:red><input id=f autofocus>"


def test_of_two_who_take_control_together_one_gets_it(cast, agent, site, desk_of):
    space = agent.open_space()
    space.visit(site.page(FIELD))
    space.hand_off()
    desks = {person.name: desk_of(person) for person in (cast.owner, cast.teammate)}
    for desk in desks.values():
        desk.open(space.url, "no")
    moment = time.time() * 1000 + 1500
    for desk in desks.values():
        # Posting as the button does, from a copy that stays in the page if the other wins first.
        desk.button("Take control").evaluate(
            """(button, moment) => { const copy = Object.assign(button.cloneNode(), {hidden: true});
            document.body.append(copy); setTimeout(() => copy.click(), moment - Date.now()) }""",
            moment,
        )
    holder = eventually(lambda: space.get()["holder"])
    winner, [loser] = desks.pop(holder), desks.values()
    winner.ready()
    expect(loser.page.get_by_role("alert")).to_have_text(f"{holder} is already at the controls.")
    expect(loser.viewer).to_contain_text(f"{holder} is working in this page")
    assert loser.colour(600, 400) == (128, 128, 128)
    loser.viewer.locator(".keys").focus()
    loser.keyboard.type("lost")
    winner.keyboard.type("won")
    site.expect("f", "won")


def test_a_hand_off_is_done_by_keyboard_alone(cast, space, site, desk_of):
    space.visit(site.page(FIELD))
    question, desk = space.hand_off(), desk_of(cast.admin)

    def tab_to_and_press(name):
        expect(desk.button(name)).to_be_visible()
        for _ in range(40):
            desk.keyboard.press("Tab")
            if desk.page.evaluate("document.activeElement.textContent") == name:
                return desk.keyboard.press("Enter")
        pytest.fail(f"Tab never reached {name}")

    desk.page.goto(cast.server.url)
    tab_to_and_press("Claim")
    desk.ready()
    eventually(lambda: desk.keyboard.press("Tab") or desk.page.evaluate("document.activeElement.matches('.keys')"))
    desk.keyboard.type("by keys")
    desk.keyboard.press("Shift+Escape")
    desk.keyboard.press("Enter")
    assert ok(space.agent.get(f"/questions/{question['id']}", wait=15))["status"] == "done"
    site.expect("f", "by keys")


@pytest.mark.no_browser
def test_any_open_page_tells_the_person_at_once(cast, space, desk_of):
    desks = [desk_of(person, permissions=["notifications"]) for person in (cast.owner, cast.teammate)]
    for desk in desks:
        desk.page.add_init_script(
            """window.told = []; window.Notification = class extends Notification {
            constructor(title, options) { super(title, options); told.push([this.title, this.body]) } }"""
        )
        with desk.page.expect_websocket() as socket:
            desk.page.goto(f"{cast.server.url}/logins")
        expect(desk.page.locator("#count")).to_have_attribute("data-live", "")
        assert "alerts" in socket.value.url
    owner, teammate = (desk.page for desk in desks)
    question = space.hand_off()
    expect(owner).to_have_title("(1) Saved logins · Handover")
    assert owner.evaluate("told") == [["agent needs you", "Please sign in"]] and teammate.evaluate("told") == []

    owner.goto(cast.server.url)
    owner.get_by_text("Reassign").click()
    desks[0].button(cast.teammate.name).click()
    expect(teammate).to_have_title("(1) Saved logins · Handover")
    ok(cast.teammate.answer(question))
    expect(teammate).to_have_title("Saved logins · Handover")


@pytest.mark.parametrize("look", [{"color_scheme": "light"}, {"color_scheme": "dark", **PHONE}], ids=["light", "dark"])
def test_axe_finds_no_serious_violation_and_every_page_fits(cast, agent, space, site, desk_of, look):
    admin, url = cast.admin, cast.server.url
    admin.submit("/team", do="invite", role="viewer")
    admin.submit("/notifications", do="webhook", url=site.serve("", status=500), format="slack")
    login = Login.from_storage_state({"cookies": [{"name": "a", "value": "b", "domain": "shop.example", "path": "/"}]})
    login_versions.import_login(user=None, agent=agent.row, name="W" * 100, login=login, hosts={"shop.example"})
    ok(
        agent.post(
            f"/tasks/{space.task['id']}/messages",
            text="# A\n[b](https://b.example)\n\n|c|\n|-|\n|d|\n\n    " + "e" * 300,
        ),
        201,
    )
    space.visit(site.page("Hello"))
    ok(cast.owner.answer(space.hand_off()))
    question = space.hand_off(instruction="W" * 300)
    cast.add_rule(f"POST bank.example/{'w' * 300}")
    agent.ask(space.task, "text")
    agent.ask(space.task, "choice", choices=["W" * 300, "b"], multiple=True)
    guest = admin.guest_link(agent.ask(space.task, "choice", choices=["W" * 300, "b"])).removeprefix(url)
    pages = ["/", "/spaces", "/agents", agent.row.get_absolute_url(), "/logins", "/team", "/notifications", "/network"]
    pages += ["/settings", "/logins/import", space.url.removeprefix(url), "/api/v1/docs", "/nothing", "/accounts/2fa/"]
    pages += ["/approvals", f"/questions/{question['id']}/guest"]
    pages += ["/accounts/password/set/", "/admin/", "/admin/control/", f"/admin/timeline/{space.id}/"]
    pages += ["/admin/handover/auditentry/", "/admin/handover/task/", f"/admin/handover/space/{space.id}/change/"]
    join = admin.page("/team").text.partition('data-copy="')[2].partition('"')[0].removeprefix(url)
    axe, faults = (CLIENTS / "node_modules/axe-core/axe.min.js").read_text(), {}
    for person, paths in ((admin, pages), (None, ["/accounts/login/", "/accounts/password/reset/", join, guest])):
        page = desk_of(person, **look).page
        for path in paths:
            page.goto(url + path)
            if "conversations" in path:
                expect(page.locator(".cover")).to_be_hidden()
            page.evaluate(axe)
            found = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")["violations"]
            serious = [each for each in found if each["impact"] in ("serious", "critical")]
            faults |= {(path, each["id"]): [node["html"][:120] for node in each["nodes"][:3]] for each in serious}
            widths = page.evaluate("[...document.querySelectorAll('html, main, .scroller')].map((e) => e.scrollWidth)")
            if max(widths) > page.viewport_size["width"]:
                faults[path, "too wide"] = widths
    assert faults == {}
