"""Answering from a phone and a desk: cards, the inbox, and a guest's page."""

import pytest
from playwright.sync_api import expect

from tests.support.cast import ok
from tests.support.clients.desk import DESKTOP, PHONE
from tests.support.sites.bank import Bank
from tests.support.sites.sign_ins import GREEN, USER, YELLOW, SignInSite
from tests.support.waiting import eventually

DARK_PHONE = PHONE | {"color_scheme": "dark"}


@pytest.mark.no_browser
@pytest.mark.parametrize("where", ["inbox", "conversation"])
def test_one_tap_answers_and_what_was_typed_outlasts_other_news(cast, agent, desk_of, where):
    task, phone = agent.task(owner=cast.owner.name), desk_of(cast.owner, **PHONE)
    text = agent.ask(task, "text", "Which **month**?")
    phone.page.goto(text["url"] if where == "conversation" else cast.server.url)
    expect(phone.page.get_by_text("The agent will read this")).to_be_visible()
    phone.page.get_by_label("Your answer").press_sequentially("Mar")
    choice = agent.ask(task, "choice", "Which invoice?", choices=["INV-1, €184.20", "INV-2, €1,290.00"])
    ok(cast.owner.submit(f"/questions/{text['id']}/extend"), 204)
    expect(phone.page.get_by_text("in 2 hr.")).to_be_visible()
    phone.keyboard.type("ch")
    phone.button("Send answer").tap()
    assert agent.question(text, wait=15)["answer"]["value"] == "March"

    approval = agent.ask(task)
    expect(phone.button("Approve")).to_be_enabled()
    phone.button("INV-2, €1,290.00").dblclick(delay=100)
    assert agent.question(choice, wait=15)["answer"]["value"] == "INV-2, €1,290.00"
    several = agent.ask(task, "choice", choices=["A", "B", "C"], multiple=True)
    phone.button("Send answer").tap()
    expect(phone.page.get_by_role("alert").filter(has_text="Choose at least one")).to_be_visible()
    for each in "CA":
        phone.page.get_by_role("checkbox", name=each).check()
    phone.page.wait_for_timeout(700)  # Sooner, it would be the second half of a double tap.
    phone.button("Send answer").tap()
    assert agent.question(several, wait=15)["answer"]["value"] == ["A", "C"]
    assert agent.question(approval)["status"] == "pending"
    expect(phone.page.get_by_text("Add a comment")).to_have_count(1)  # The page moves as the answered card goes.
    phone.page.get_by_text("Add a comment").tap()
    phone.page.get_by_label("Comment").press_sequentially("Not\nnow")
    phone.button("Reject").tap()
    assert agent.question(approval, wait=15)["answer"] == {"value": False, "comment": "Not\nnow"}


@pytest.mark.no_browser
def test_an_open_menu_and_other_forms_edits_are_kept_and_a_search_is_in_sight(cast, agent, space, site, desk_of):
    space.hand_off()
    phone = desk_of(cast.owner, **PHONE)
    page = phone.page
    page.goto(cast.server.url)
    page.get_by_text("Reassign").tap()
    for number in range(6):
        agent.ask(agent.task(owner=cast.owner.name if number else ""), instruction=f"Number {number}")
    expect(page.get_by_text("Number 5")).to_be_attached()
    expect(phone.button("The whole team")).to_be_visible()
    page.get_by_label("Search conversations").fill("INVOICES")
    phone.keyboard.press("Enter")
    expect(page.get_by_text("Back to what is waiting")).to_be_visible()
    expect(page.locator("#conversations li").first).to_be_in_viewport()

    page.goto(f"{cast.server.url}/settings")
    page.get_by_label("Email address").fill("new@example.com")
    page.get_by_label("Also tell me").uncheck()
    for url, said in [("ftp://a.example", "Give an http"), (site.serve(""), "Send a test")]:
        page.get_by_label("Address", exact=True).fill(url)
        phone.button("Add webhook").tap()
        expect(page.get_by_text(said)).to_be_visible()
        expect(page.get_by_label("Email address")).to_have_value("new@example.com")
        expect(page.get_by_label("Also tell me")).not_to_be_checked()


def test_an_admin_adds_a_rule_and_approves_what_it_pauses(cast, site, desk_of):
    bank, desk, phone = Bank(site), desk_of(cast.admin), desk_of(cast.owner, **DARK_PHONE)
    desk.page.goto(f"{cast.server.url}/approvals")
    desk.page.get_by_label("Method and address").fill(bank.rule)
    desk.button("Add rule").dblclick()
    desk.page.get_by_label("Address", exact=True).fill(f"{bank.url}/new")
    desk.button("Try").click()
    expect(desk.page.get_by_text("This needs an approval", exact=True)).to_be_in_viewport()
    bank.open(space := cast.open_space(), with_password=True)
    desk.page.goto(space.url)
    phone.page.goto(cast.server.url)
    space.tool("click", target="#form")
    for each in (desk, phone):
        expect(each.page.get_by_role("group", name="The request")).to_contain_text("Müller <b>")
        expect(each.button("Approve")).to_be_in_viewport()
    phone.button("Approve").tap()
    expect(desk.page.get_by_role("list", name="Transcript")).to_contain_text(f"{cast.owner.name} approved")
    assert len(eventually(bank.received)) == 1


@pytest.mark.parametrize("device", [PHONE, DESKTOP], ids=["phone", "desk"])
def test_a_guest_signs_in_with_no_account(cast, agent, site, desk_of, device):
    login, space, desk = SignInSite(site), cast.open_space(profile="customer"), desk_of(cast.owner)
    space.visit(login.after)
    question = space.hand_off(reason="auth")
    desk.page.goto(space.url)
    desk.page.get_by_role("link", name="Ask a guest").click()
    desk.button("Make the link").dblclick()
    guest = desk_of(**device)
    guest.page.goto(desk.page.locator("pre").inner_text())
    expect(guest.page.get_by_role("heading")).to_contain_text(cast.team.name)
    guest.button("Start").dblclick()
    guest.ready()
    expect(guest.viewer).to_contain_text("kept from the agent")
    expect(guest.page.get_by_label("Address")).to_be_hidden()
    if device is PHONE:
        guest.has_picture(780)
    guest.sees(300, 200, YELLOW)
    (guest.tap if device is PHONE else guest.click)(150, 18)
    guest.keyboard.type(USER)
    guest.keyboard.press("Tab")
    guest.button("Trust this site").click()
    guest.keyboard.type(f"{login.password}\n")
    guest.sees(300, 200, GREEN)
    guest.button("Done").dblclick()
    expect(guest.page.get_by_role("heading")).to_have_text("Thank you")
    assert agent.question(question)["status"] == "done" and "Welcome" in space.text()
