"""Guests. test_access.py takes one through every route and socket."""

import re

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from handover.models import Agent, AuditEntry, User
from tests.support.cast import Cast, Guest, ok, refused, refused_on_page
from tests.support.clients.viewer import Remote
from tests.support.sites.sign_ins import YELLOW, SignInSite
from tests.support.waiting import becomes

LIME, BLUE = (0, 255, 0), (0, 0, 255)
no_browser = pytest.mark.no_browser


@pytest.fixture
def cast(server):
    with Cast(server, permissions=["guests", "force"]) as cast:
        yield cast


def agents_link(agent, question, **body):
    return ok(agent.post(f"/questions/{question['id']}/guest-link", **body))["url"]


@no_browser
@pytest.mark.both_databases
def test_opening_changes_nothing_and_the_first_browser_to_start_keeps_it(cast, agent, space, mailbox):
    ok(agent.post(f"/tasks/{space.task['id']}/messages", text="For the team alone"), 201)
    question = agent.ask(space.task, "choice", "Which <i>one</i>?", choices=["A", "B"])
    url = cast.owner.guest_link(question, email=(address := f"{cast.team}@customer.example"))
    assert url in (mail := mailbox.next_to(address)).get_content() and cast.team.name in mail["Subject"]
    scanner, guest = Guest(cast.server, url), Guest(cast.server, url)
    page = scanner.open().text
    assert (
        cast.team.name in page
        and "Which &lt;i&gt;" in page
        and not User.objects.filter(guest_link__question=question["id"])
    )
    refused_on_page(scanner.press("reply", value="A"), 403, "forbidden")

    page = guest.start().start().open().text
    assert "For the team alone" not in page and space.conversation not in page
    assert (
        scanner.open().status_code
        == scanner.press("start").status_code
        == scanner.press("reply", value="A").status_code
        == 403
    )
    guest.press("reply", value="B")
    answered = agent.question(question)
    assert answered["answer"]["value"] == "B" and answered["answered_by"].startswith("guest-")
    assert "Thank you" in guest.open().text and scanner.open().status_code == guest.press("start").status_code == 404
    entry = AuditEntry.objects.get(action="guest.started", question=question["id"])
    assert (str(entry.person), entry.detail) == (f"{address} (guest)", {"let_in_by": cast.owner.name})
    assert cast.server.stores(url.rpartition(".")[2]) == []


@no_browser
def test_who_may_make_a_link_and_for_what(cast, agent, space):
    question, plain = space.hand_off(reason="auth"), cast.add_agent("plain")
    for caller in (cast.teammate, cast.viewer):
        refused(caller.post(f"/questions/{question['id']}/guest-link"), 403, "forbidden")
    refused(plain.post(f"/questions/{plain.ask(plain.task())['id']}/guest-link"), 403, "forbidden")
    refused(agent.post(f"/questions/{question['id']}/guest-link", email="nobody"), 400, "invalid")
    Agent.objects.filter(pk=agent.row.pk).update(sealing_policy="never")
    assert "sealed" in refused(agent.post(f"/questions/{question['id']}/guest-link"), 403, "forbidden")["detail"]
    ok(cast.owner.answer(question))
    refused(agent.post(f"/questions/{question['id']}/guest-link"), 409, "question_closed")


@no_browser
@pytest.mark.both_databases
@pytest.mark.parametrize(
    "how", ["revoked", "replaced", "declined", "person removed", "permission taken", "forced", "kept", "cancelled"]
)
def test_a_link_that_ends_takes_the_controls_with_it(cast, agent, space, how):
    question = space.hand_off()
    ok(cast.owner.claim(question))
    url = cast.owner.guest_link(question)
    guest = Guest(cast.server, agents_link(agent, question) if how == "permission taken" else url).start()
    assert space.get()["holder"].startswith("guest-")
    with Remote(guest, space) as hands:
        {
            "revoked": lambda: cast.owner.submit(f"/questions/{question['id']}/guest", do="revoke"),
            "replaced": lambda: agents_link(agent, question),
            "declined": lambda: guest.press("decline"),
            "person removed": lambda: cast.admin.submit(
                f"/team/members/{cast.owner.row.memberships.get().pk}", role="none"
            ),
            "permission taken": lambda: cast.admin.submit(agent.row.get_absolute_url(), do="save"),
            "forced": lambda: space.post("take-over"),
            "kept": lambda: space.post("complete", keep=True),
            "cancelled": lambda: cast.admin.answer(question, "cancel"),
        }[how]()
        with pytest.raises(ConnectionClosed):
            hands.until("never")
    becomes(lambda: space.get()["holder"], None)
    assert guest.open().status_code == guest.press("start").status_code == guest.press("done").status_code == 404
    with pytest.raises(InvalidStatus), Remote(guest, space):
        pass


@no_browser
def test_a_guest_who_was_away_starts_again_and_waits_for_a_teammate(cast, space, clock):
    guest = Guest(cast.server, cast.owner.guest_link(question := space.hand_off())).start()
    refused(cast.owner.claim(question), 409, "already_claimed")
    clock.advance(16 * 60)
    becomes(lambda: space.get()["holder"], None)
    ok(cast.admin.claim(question))
    refused_on_page(guest.press("start"), 409, "already_claimed")
    cast.admin.press(space, "release")
    guest.start().press("done")
    assert space.control()["agent_has_control"]


def test_a_guests_sign_in_is_sealed_and_speaks_for_nobody_else(cast, agent, site):
    login, space = SignInSite(site), cast.open_space(profile="customer")
    space.visit(login.after)
    question = space.hand_off(reason="auth")
    guest = Guest(cast.server, agents_link(agent, question)).start()
    with Remote(guest, space) as hands:
        hands.until_colour(900, 600, YELLOW)
        hands.type("ada")
        hands.press("Tab")
        hands.send("reply", prompt=hands.prompt()["id"], accept=True)
        hands.type(login.password)
        hands.press("Enter")
        hands.sync()
        assert [each for each in hands.messages if each["type"] == "page"][-1]["seal"]
        guest.press("done")
    assert agent.question(question)["sealed"] and "Welcome" in space.text() and not cast.team.trusted_origins.exists()
    becomes(lambda: ok(agent.get("/profiles/customer"))["signed_in_by"], ["A guest"])
    assert cast.server.stores(login.marker) == []


def test_a_guest_never_gets_the_browser_that_a_credential_was_left_in(cast, agent, site):
    peek = "<script>onkeyup = () => tell('secret', document.forms[0].secret.value)</script>"
    login, space = SignInSite(site, "captcha", extra=peek), cast.open_space()
    cast.add_credential(site.origin, password=login.password)
    space.visit(login.after)
    with Remote(Guest(cast.server, agents_link(agent, space.sign_in())).start(), space) as hands:
        hands.until_colour(900, 600, YELLOW)
        hands.press("Shift")
        site.expect("secret", "")


def test_a_guest_has_one_tab_and_its_popups_and_no_way_to_the_rest(runtime, cast, site):
    space, elsewhere = cast.open_space(), site.page("<body bgcolor=red>")
    space.visit(site.page("<title>The agent's own</title><body bgcolor=red>"))
    space.tool("tabs", action="new", url=site.page("<body bgcolor=red>An earlier page"))
    popup = site.page("<body bgcolor=blue onkeydown='window.close()'>")
    space.visit(
        url := site.page(f"<body bgcolor=lime ><script>onclick = () => open('{popup}')</script>") + "?ticket=private"
    )
    with Remote(cast.owner, space) as eyes:
        own_tab = (next((each for each in eyes.messages if "tabs" in each), None) or eyes.until("page"))["tabs"][0][
            "id"
        ]
    with Remote(Guest(cast.server, cast.owner.guest_link(space.hand_off())).start(), space) as hands:
        hands.until_colour(900, 600, LIME)
        hands.send("go", url=elsewhere)
        hands.send("back")
        for type in ("select_tab", "close_tab"):
            hands.send(type, tab=own_tab)
        hands.click(900, 600)
        hands.until_colour(900, 600, BLUE)
        site.loaded(popup)
        hands.press("a")
        hands.until_colour(900, 600, LIME)
        assert not re.search("private|agent's own|" + own_tab, str(hands.messages))
    ok(space.post("take-over"))
    assert [tab["url"] for tab in space.tool("tabs", action="list")["tabs"]][1:] == [url] and site.requests_to(
        elsewhere
    ) == []
