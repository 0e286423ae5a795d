"""A press that was not meant does no harm, and a refusal loses nothing."""

from datetime import timedelta

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from tests.support.cast import ok
from tests.support.clients.desk import PHONE
from tests.support.waiting import becomes


def centre(button):
    expect(button).to_be_enabled()
    box = button.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


@pytest.mark.parametrize("heard_after", [0.4, 1.5], ids=["at once", "by a busy phone"])
def test_tapping_done_twice_in_a_long_conversation_only_hands_back(agent, space, cast, desk_of, heard_after):
    for number in range(25):
        ok(agent.post(f"/tasks/{space.task['id']}/messages", text=f"Step {number}"), 201)
    question, desk = space.hand_off(), desk_of(cast.owner, **PHONE)
    desk.open(space.url, "claims")
    expect(desk.viewer.get_by_text("Step 24")).to_be_in_viewport()
    desk.press_twice(centre(desk.button("Done")), apart=0.4, heard_after=heard_after, by_touch=True)
    expect(desk.button("Stop the task")).to_be_enabled()
    expect(desk.page.get_by_role("dialog")).to_have_count(0)
    assert space.control()["question"]["id"] == question["id"]
    assert (space.control()["agent_has_control"], agent.status_of(space.task)) == (True, "running")


def test_controls_keep_their_places_and_ending_asks_first(used_space, site, desk_of):
    space, desk = used_space, desk_of(used_space.cast.owner)
    space.visit(site.page("<body style=height:100vh onpointerdown=\"tell('pressed')\">"))
    desk.open(space.url, "no")
    place = centre(desk.button("Take control"))
    ok(space.agent.post(f"/tasks/{space.task['id']}/progress", text="Reading a very long list " * 5))
    expect(desk.page.get_by_test_id("agent-overlay")).to_contain_text("Reading")
    assert centre(desk.button("Take control")) == place

    desk.button("Stop the task").click()
    desk.button("No, go back").click()
    desk.page.wait_for_timeout(700)
    desk.press_twice(place, apart=0.35)
    desk.ready()
    desk.button("Give back").click()
    becomes(lambda: space.control()["agent_has_control"], True)
    assert space.agent.status_of(space.task) == "running" and site.heard("pressed") == []

    space.hand_off()
    desk.ready("claims")
    expect(desk.viewer).to_contain_text("Please sign in")  # This comes by another socket, and scrolls to the end.
    done, place = centre(desk.button("Done")), centre(desk.button("Take control"))
    desk.mouse.dblclick(*place, delay=100)
    assert (centre(desk.button("Leave for later")), centre(desk.button("Done"))) == (
        pytest.approx(place, abs=1),
        pytest.approx(done, abs=1),
    )
    assert space.get()["holder"] == space.cast.owner.name


@pytest.mark.no_browser
def test_a_button_that_has_just_appeared_ignores_a_press(cast, agent, server, desk_of):
    space, desk = agent.open_space(), desk_of(cast.admin)
    desk.page.goto(server.url)
    expect(desk.page.locator("#count")).to_have_attribute("data-live", "")
    desk.page.evaluate(
        """new MutationObserver(() => [...document.querySelectorAll("button")].find((each) => each.textContent === "Claim")
        ?.dispatchEvent(new MouseEvent("click", {bubbles: true, detail: 1}))).observe(waiting, {childList: true})"""
    )
    space.hand_off()
    expect(desk.button("Claim")).to_be_enabled()
    assert space.get()["holder"] is None
    desk.button("Claim").click()
    becomes(lambda: space.get()["holder"], cast.admin.name)


@pytest.mark.no_browser
def test_a_double_click_adds_one_agent_and_shows_its_token(cast, server, desk_of):
    desk = desk_of(cast.admin)
    desk.page.goto(f"{server.url}/agents")
    desk.page.get_by_label("Name").fill("scout")
    desk.button("Add agent").dblclick()
    expect(desk.page.get_by_text("Copy this token now")).to_be_visible()
    assert cast.team.agents.get(name="scout").tokens.count() == 1

    copy = desk.page.get_by_role("button", name="Copy").first
    desk.page.evaluate("void (navigator.clipboard.writeText = () => Promise.reject(new Error('refused')))")
    copy.click()
    expect(desk.page.get_by_role("alert")).to_contain_text("did not let Handover copy")
    expect(copy).to_have_text("Copy")


@pytest.mark.no_browser
def test_a_refused_form_keeps_the_page_and_what_was_typed(cast, agent, server, desk_of):
    desk = desk_of(cast.owner)
    page, composer = desk.page, desk.page.get_by_role("textbox", name="Message")
    page.goto(server.url)

    def send(text, refusal):
        composer.fill(text)
        composer.press("Enter")
        expect(page.locator(".new-task").get_by_role("alert")).to_contain_text(refusal)
        expect(composer).to_have_value(text)

    send("   ", "The message is empty")
    cast.owner.row.memberships.update(role="viewer")
    send("Get the invoices", "Only a team's admin or operator")
    cast.owner.row.memberships.update(role="operator")
    cookies = desk.context.cookies()
    desk.context.clear_cookies()
    send("Get the invoices", "You have been signed out")
    desk.context.add_cookies([each for each in cookies if each["name"] == "sessionid"])
    desk.button("Send").dblclick()  # The token that the page came with is stale by now.
    expect(page.get_by_role("list", name="Transcript")).to_contain_text("Get the invoices")
    assert agent.row.tasks.count() == 1

    page.goto(f"{server.url}/network")
    expect(page.get_by_role("main")).to_contain_text("Only a team's admin")
    expect(page.get_by_role("navigation", name="Main")).to_be_visible()


@pytest.mark.parametrize("runtime", ["box"])
def test_a_holder_who_does_nothing_is_asked_and_then_released(hold, used_space):
    def idle_for(minutes):
        spaces.update(holder_seen_at=timezone.now() - timedelta(minutes=minutes))

    desk, spaces = hold("Hello"), used_space.agent.row.spaces.filter(pk=used_space.id)
    idle_for(11)
    desk.reload()
    expect(desk.viewer).to_contain_text("Are you still there? You lose the controls in 4 min.")
    desk.button("I am still here").click()
    expect(desk.button("I am still here")).to_be_hidden()
    assert timezone.now() - spaces.get().holder_seen_at < timedelta(minutes=1)
    idle_for(16)
    desk.ready("claims")
    expect(desk.page.get_by_role("list", name="Transcript")).to_contain_text("nobody was using them")
