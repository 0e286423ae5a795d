"""The pages around the viewer."""

from playwright.sync_api import expect

from tests.support.cast import next_of, ok
from tests.support.clients.desk import PHONE
from tests.support.servers.relay import Relay
from tests.support.waiting import becomes

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


def test_a_person_types_a_task_and_follows_it(cast, agent, server, desk_of):
    desk = desk_of(cast.owner)
    page, composer = desk.page, desk.page.get_by_role("textbox", name="Message")
    page.goto(server.url)
    composer.fill("Get the invoices")
    composer.press("Enter")
    expect(page.locator("[data-progress]")).to_have_attribute("data-empty", "Waiting for agent to start")
    path = f"/tasks/{ok(agent.post('/tasks/next'))['id']}"

    for text in ("Step one", MARKUP):
        ok(agent.post(f"{path}/progress", text=text))
        expect(page.locator("#status [data-progress]")).to_have_text(text)
    ok(agent.post(f"{path}/messages", text=MARKUP), 201)
    transcript = page.get_by_role("list", name="Transcript")
    expect(transcript).to_contain_text(MARKUP)
    expect(transcript).not_to_contain_text("Step one")

    composer.fill("And the receipts")
    composer.press("Enter")
    expect(transcript).to_contain_text("And the receipts")
    expect(composer).to_have_value("")
    desk.confirm("Stop the task")
    assert ok(agent.get(path, wait=15))["status"] == "cancelled"


def test_an_agents_and_a_pages_text_stays_text(cast, agent, site, desk_of):
    space = agent.open_space("<b>name", task=agent.task(title=MARKUP)["id"])
    space.visit(site.page(f"<title>{MARKUP}</title>"))
    space.tool("tabs", action="new", url=site.page(f"<button onclick='alert(`{MARKUP}`)'>Go</button>"))
    ok(space.upload("<b>.txt", b""), 201)
    space.tool("click", target="button")
    space.hand_off(instruction=MARKUP)
    desk = desk_of(cast.owner)
    desk.open(space.url, "no")
    for part in (".instruction", ".tab >> nth=0", ".prompt"):
        expect(desk.viewer.locator(part)).to_contain_text(MARKUP)
    assert desk.page.locator("b, [onerror]").count() == 0
    desk.page.goto(cast.server.url)
    expect(desk.page.locator("#waiting")).to_contain_text(MARKUP)
    assert desk.page.locator("b, [onerror]").count() == 0


def test_taking_control_unasked_and_handing_back(used_space, site, desk_of):
    space, desk = used_space, desk_of(used_space.cast.owner)
    space.visit(site.page("<input id=f autofocus>"))
    desk.open(space.url, "no")
    overlay = desk.page.get_by_test_id("agent-overlay")
    expect(overlay.get_by_role("button")).to_have_text(["Take control", "Stop the task"])
    assert "overlay" not in space.value("document.documentElement.outerHTML")
    with space.agent.socket("/ws/agent") as worker:
        desk.button("Take control").click()
        desk.ready()
        assert not next_of(worker, "control_changed")["agent_has_control"]
        expect(desk.viewer.locator(".actions button")).to_have_text(["Cancel the task", "Give back", "Done"])
        expect(desk.button("Stop the task")).to_have_count(0)
        desk.keyboard.type("typed just before Done")
        desk.done()
        assert next_of(worker, "question_closed")["question"]["answered_by"] == space.cast.owner.name
    assert space.value("f.value") == "typed just before Done"
    expect(overlay).to_be_visible()


def test_a_teammate_can_watch_until_somebody_holds_the_page(cast, agent, site, desk_of):
    space = agent.open_space()
    space.visit(site.page("<body style=background:red><input id=f autofocus>"))
    space.hand_off()
    first, second = desk_of(cast.owner), desk_of(cast.teammate)
    for desk in (first, second):
        desk.open(space.url, "no")
        desk.sees(600, 300, (255, 0, 0))
        desk.click(600, 300)
        desk.viewer.locator(".keys").focus()
        desk.keyboard.type("no")
    assert space.get()["holder"] is None

    first.button("Take control").click()
    first.ready()
    expect(second.viewer).to_contain_text(f"{cast.owner.name} is working in this page")
    assert second.colour(600, 300) != (255, 0, 0)
    expect(second.button("Done")).to_have_count(0)
    second.keyboard.type("no")
    first.keyboard.type("yes")
    site.expect("f", "yes")
    first.button("Leave for later").click()
    second.sees(600, 300, (255, 0, 0))


def test_hovering_claims_nothing_and_the_first_key_needs_no_click(used_space, site, desk_of):
    used_space.visit(site.page("<input id=f autofocus>"))
    used_space.hand_off()
    desk = desk_of(used_space.cast.owner)
    desk.open(used_space.url, "claims")
    desk.mouse.move(*desk.at(300, 300), steps=5)
    desk.keyboard.press("Shift")
    desk.page.wait_for_timeout(300)
    assert used_space.get()["holder"] is None
    desk.keyboard.type("first")
    site.expect("f", "first")
    assert used_space.get()["holder"] == used_space.cast.owner.name
    desk.done()
    expect(desk.page.get_by_role("textbox", name="Message")).to_be_focused()


def test_a_new_question_brings_its_space_into_the_one_viewer(cast, agent, space, site, desk_of):
    space.visit(site.page("<body style=background:red>"))
    other = agent.open_space("other", task=space.task["id"], profile="shop")
    other.visit(site.page("<body style=background:blue>"))
    desk = desk_of(cast.owner)
    desk.open(space.url, "no")
    desk.sees(600, 300, (255, 0, 0))
    question = other.hand_off()
    desk.sees(600, 300, (0, 0, 255))
    expect(desk.page.locator("canvas")).to_have_count(1)
    expect(desk.page).to_have_title("(1) Get the invoices · Handover")
    desk.page.get_by_role("checkbox", name="Keep this login as shop").uncheck()
    becomes(lambda: agent.row.spaces.get(pk=other.id).keeps_login, False)
    desk.confirm("Cancel the task")
    assert ok(agent.get(f"/questions/{question['id']}", wait=15))["status"] == "cancelled"
    expect(desk.viewer).to_have_count(0)


def test_a_page_that_was_cut_off_misses_nothing(cast, agent, server, desk_of):
    task, desk = agent.task(), desk_of(cast.owner)
    with Relay(server.port) as relay:
        desk.page.goto(task["url"].replace(server.url, relay.url))
        composer = desk.page.get_by_role("textbox", name="Message")
        composer.fill("A draft")
        relay.cut()
        ok(agent.post(f"/tasks/{task['id']}/messages", text="While you were away"), 201)
        expect(desk.page.get_by_text("While you were away")).to_have_count(1)
        expect(composer).to_have_value("A draft")


def test_a_link_survives_signing_in(cast, used_space, desk_of):
    owner = used_space.cast.owner.row
    person = type(owner).objects.create_user(f"linked-{cast.team.pk}", password="correct horse")
    person.memberships.create(team=used_space.cast.team, role="admin")
    desk = desk_of()
    desk.page.goto(used_space.hand_off()["url"])
    desk.page.get_by_label("Username").fill(person.username.upper())
    desk.page.get_by_label("Password").fill("correct horse")
    desk.button("Sign in").click()
    expect(desk.viewer).to_contain_text("Please sign in")


def test_every_page_fits_a_phone_and_runs_under_the_policy(cast, agent, server, desk_of):
    task = agent.task(title="W" * 200)
    ok(agent.post(f"/tasks/{task['id']}/messages", text="W" * 500), 201)
    desk = desk_of(cast.admin, **PHONE)
    for path in (
        "/",
        "/logins",
        "/network",
        "/accounts/password/change/",
        "/nothing",
        task["url"].removeprefix(server.url),
    ):
        desk.page.goto(server.url + path)
        widths = "[...document.querySelectorAll('html, main, .scroller')].map((each) => each.scrollWidth)"
        assert max(desk.page.evaluate(widths)) <= 390, path
    desk.page.goto(f"{server.url}/admin/handover/task/")
    desk.page.goto(f"{server.url}/api/v1/docs")
    expect(desk.page.get_by_text("/tools/snapshot").first).to_be_attached()
