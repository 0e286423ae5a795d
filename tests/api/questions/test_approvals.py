"""Approval rules, judged by what the site received."""

import base64
import html
import json
import time
from urllib.parse import parse_qsl

import pytest

from handover.models import Question
from handover.protocol import limits
from tests.support.cast import Cast, Guest, next_of, ok, refused, refused_on_page
from tests.support.clients.cdp import Cdp
from tests.support.clients.viewer import Remote
from tests.support.pictures import as_rgb
from tests.support.servers.server import handover
from tests.support.sites.bank import WAYS, Bank
from tests.support.sites.sign_ins import SignInSite
from tests.support.waiting import becomes, eventually


@pytest.fixture
def cast(server):
    with Cast(server, permissions=["script", "guests"]) as cast:
        yield cast


@pytest.fixture
def bank(cast, site):
    cast.add_rule((bank := Bank(site)).rule)
    return bank


def pending(space):
    asked = Question.objects.filter(about_space=space.id, ended_at=None).order_by("created_at")
    return [{"id": each.id, "task": each.task_id} for each in asked]


def approve_once(cast, bank, question):
    """Nothing has arrived. After Approve one request has, and it is the one that was shown."""
    shown = Question.objects.get(pk=question["id"]).request
    assert bank.received() == []
    ok(cast.owner.reply(question, True))
    ok(cast.owner.reply(question, True))
    [request] = eventually(bank.received)
    assert shown["url"].endswith(request.path) and shown["method"] == request.method
    assert shown["fields"] == [list(field) for field in parse_qsl(request.body.decode())] != []
    bank.forget()


def test_each_way_of_sending_waits_for_approve_and_then_goes_once(runtime, cast, bank):
    space = cast.open_space()
    for way in WAYS:
        bank.open(space)
        result = space.tool("click", target=f"#{way}")
        question = result.get("approval") or eventually(lambda: pending(space))[0]
        assert "approval" in result or way == "worker" or way == "service_worker", way
        approve_once(cast, bank, question)
    time.sleep(0.3)
    assert bank.received() == pending(space) == []


def test_a_cdp_clients_own_interception_changes_nothing_after_the_look(runtime, cast, bank):
    space = cast.open_space()
    with Cdp(space) as cdp:
        bank.open(space)
        cdp.page("Fetch.enable", patterns=[{"urlPattern": "*harmless*"}, {"urlPattern": "*transfer*"}])
        rewritten = {"url": bank.url, "method": "POST", "postData": base64.b64encode(b"sum=999").decode()}
        for script, change in [("fetch('transfer', post)", {}), ("new Image().src = 'harmless'", rewritten)]:
            cdp.messages.clear()
            cdp.value(f"void ({script})")
            cdp.page("Fetch.continueRequest", requestId=cdp.event("Fetch.requestPaused")["requestId"], **change)
            approve_once(cast, bank, eventually(lambda: pending(space))[0])
        cdp.page("Fetch.disable")

        cdp.call("Fetch.enable", patterns=[{"urlPattern": "*harmless*"}])
        bank.open(space)
        cdp.messages.clear()
        cdp.value("void fetch('harmless')")
        paused = cdp.event("Fetch.requestPaused")["requestId"]
        assert "approval rules" in cdp.refusal("Fetch.continueRequest", requestId=paused, **rewritten)
        assert "approval rules" in cdp.refusal("Network.loadNetworkResource", cdp.session, url=bank.url)
        cdp.call("Fetch.disable")
        cdp.value("void fetch('transfer', post)")
        [question] = eventually(lambda: pending(space))
    approve_once(cast, bank, question)


def test_the_agent_hears_at_once_and_reads_the_outcome_afterwards(cast, agent, bank):
    bank.open(space := cast.open_space(), with_password=True)
    with agent.socket("/ws/agent") as worker:
        calls = [{"tool": "click", "args": {"target": "#form"}}, {"tool": "navigate", "args": {"url": "about:blank"}}]
        [result] = ok(space.post("batch", calls=calls))["results"]
        question = result["approval"]
        assert (question["kind"], question["space"]) == ("approval", space.id)
        assert question["request"] == {"method": "POST", "url": bank.url} and "busy" not in result
        assert space.failure("snapshot")["approval"]["id"] == question["id"]
        card = html.unescape(cast.owner.page("/").text)
        assert "Müller <b>" in card and bank.url in card and "hunter2" not in card
        assert as_rgb(cast.owner.page(f"/questions/{question['id']}/picture").content)[600, 900, 1] > 240
        ok(cast.owner.reply(question, True))
        assert next_of(worker, "question_closed")["question"]["answer"]["value"] is True
    assert "Sent" in space.snapshot() and b"password=hunter2" in bank.received()[0].body
    assert cast.server.stores("hunter2") == []


def test_nothing_is_sent_after_any_other_ending_and_a_second_request_asks_again(cast, agent, bank, clock):
    bank.open(space := cast.open_space())
    endings = [
        ("done", lambda question: ok(cast.owner.reply(question, False))),
        ("expired", lambda question: clock.advance(3601)),
        ("withdrawn", lambda question: ok(agent.post(f"/questions/{question['id']}/withdraw"))),
        ("withdrawn", lambda question: ok(space.post("take-over"))),
        ("withdrawn", lambda question: space.value("giveUp.abort()")),
        ("withdrawn", lambda question: bank.open(space)),
    ]
    for status, end in endings:
        end(question := space.tool("click", target="#fetch")["approval"])
        assert agent.question(question, wait=15)["status"] == status
    first = space.tool("click", target="#form")["approval"]
    ok(cast.owner.reply(first, False))
    assert "Transfers" in space.snapshot(), "a rejected form stays on its page"
    ok(cast.owner.answer(second := space.tool("click", target="#form")["approval"], "cancel"))
    becomes(lambda: space.get()["state"], "closed")
    refused(cast.owner.reply(second, True), 409, "question_closed")
    assert bank.received() == [] and first["id"] != second["id"]


def test_nothing_is_sent_after_a_crash(runtime, cast, agent, bank, servers):
    bank.open(space := cast.open_space())
    questions = [space.tool("click", target=f"#{way}")["approval"] for way in ("beacon", "form")]
    cast.server.kill()
    servers.restart()
    for question in questions:
        assert agent.question(question, wait=20)["status"] == "interrupted"
        refused(cast.owner.reply(question, True), 409, "question_closed")
    assert bank.received() == []


def test_a_loop_cannot_flood_the_inbox(cast, bank):
    bank.open(space := cast.open_space())
    sending = "() => fetch('transfer', post).catch(() => {})"
    space.tool("evaluate", function=f"() => void Array.from({{length: 300}}, {sending})")
    becomes(lambda: len(pending(space)), limits.PAUSED_REQUESTS)
    asked = Question.objects.filter(about_space=space.id)
    space.tool("evaluate", function=f"() => void setInterval({sending}, 20)")
    while asked.count() < limits.UNAPPROVED_REQUESTS or pending(space):
        for question in eventually(lambda: pending(space)):
            ok(cast.owner.reply(question, False))
    eventually(lambda: "too many" in space.tool("wait_for", time=0.3).get("problem", ""))
    assert asked.count() == limits.UNAPPROVED_REQUESTS and bank.received() == []


def test_only_a_teammate_at_the_controls_or_their_guest_needs_no_approval(cast, agent, bank):
    bank.open(space := cast.open_space())
    waiting = space.tool("click", target="#form")["approval"]
    refused(cast.owner.post(f"/questions/{waiting['id']}/guest-link"), 403, "forbidden")
    refused(agent.post(f"/questions/{waiting['id']}/guest-link"), 403, "forbidden")
    hand_off = space.hand_off()
    agents_guest = Guest(cast.server, ok(agent.post(f"/questions/{hand_off['id']}/guest-link"))["url"]).start()
    assert agent.question(waiting, wait=15)["status"] == "withdrawn"
    with Remote(agents_guest, space) as hands:
        hands.press("p")
        hands.until("page", lambda page: "needs an approval" in (page["problem"] or ""))
    assert bank.received() == []
    with Remote(Guest(cast.server, cast.owner.guest_link(hand_off)).start(), space) as hands:
        hands.press("p")
        eventually(bank.received)
    cast.owner.submit(f"/questions/{hand_off['id']}/guest", do="revoke")
    with Remote(cast.owner, space) as hands:
        hands.press("p")
        becomes(lambda: len(bank.received()), 2)
    ok(cast.owner.answer(hand_off))
    assert "approval" in space.tool("press_key", key="p") and len(bank.received()) == 2


def test_a_rule_reaches_open_pages_and_names_its_agents_and_approvers(cast, site, mailbox, clock):
    bank, other = Bank(site), cast.add_agent("other")
    spaces = cast.open_space(), cast.open_space(agent=other)
    for space in spaces:
        bank.open(space)
    owner, approver = cast.owner.with_email(), cast.teammate.with_email()
    named = ["--agent", "AGENT", "--approver", approver.name]
    assert "begins with" in handover("addrule", "--team", cast.team.name, bank.rule, *named).stdout
    question = eventually(lambda: bank.forget() or spaces[0].tool("click", target="#fetch").get("approval"))
    assert "approval" not in spaces[1].tool("click", target="#fetch")
    bank.forget()
    mailbox.next_to(approver.email)
    clock.advance(1900)
    for person in (owner, cast.admin):
        assert approver.name in refused(person.reply(question, True), 403, "forbidden")["detail"]
    refused_on_page(cast.admin.submit(f"/questions/{question['id']}/reassign", to=owner.name), 403, "forbidden")
    assert bank.received() == mailbox.to(owner.email) == []
    ok(approver.reply(question, True))
    eventually(bank.received)
    ok(cast.admin.reply(spaces[0].tool("click", target="#fetch")["approval"], False))
    cast.admin.submit(f"/approvals/{cast.team.approval_rules.get().id}")
    eventually(lambda: spaces[0].post("take-over") and "approval" not in spaces[0].tool("click", target="#fetch"))


def test_each_way_of_opening_a_page_under_a_rule_reports_its_approval(cast, site):
    def stopped(result):
        """The question is reported, also to a read, and nothing arrives until it is approved."""
        question = result["approval"]
        assert space.failure("snapshot")["approval"]["id"] == question["id"]
        assert site.requests_to(url) == []
        ok(cast.owner.reply(question, True))
        space.tool("wait_for", text="Inside")
        assert len(site.requests_to(url)) == 1
        site.forget()

    url = site.page("Inside <button onclick=location.reload()>Again</button>", Cache_Control="no-store")
    cast.add_rule(f"GET {url}")
    space = cast.open_space()
    stopped(space.visit(url))
    stopped(space.tool("click", target="button"))
    start = site.page(f"""<a target=_blank href={url}>a</a><button onclick="window.open('{url}')">b</button>""")
    space.visit(start)
    stopped(space.tool("navigate_back"))
    stopped(opened := space.tool("tabs", action="new", url=site.serve("", status=302, Location=url)))
    assert [tab["active"] for tab in opened["tabs"]] == [False, True]
    for target in ("a", "button"):
        space.visit(start)
        stopped(space.tool("click", target=target))
    space.visit(url)
    stopped(space.failure("wait_for", text="Never", timeout=0.2))


def test_what_cannot_ask_does_not_get_past_a_rule(cast, agent, site):
    secret, login = site.serve("Deleted"), SignInSite(site)
    cast.add_rule(f"GET {secret}")
    cast.add_rule(f"POST {login.url}/login")
    credential, space = cast.add_credential(site.origin, password=login.password), cast.open_space(profile="p")
    redirect = site.serve("", status=302, Location=secret)
    refused(agent.post(f"/tasks/{space.task['id']}/fetch", url=redirect), 403, "address_blocked")
    agent.post("/profiles/p/check", url=redirect, signed_in={"text": "Deleted"})
    rules = json.dumps({"prefetch": [{"urls": [secret]}], "prerender": [{"urls": [secret]}]})
    page = f"<link rel=prefetch href={secret}><script type=speculationrules>{rules}</script><a download href={secret}>a</a>"
    space.visit(site.page(page))
    space.tool("click", target="a")
    assert "approval" in space.visit(redirect)
    space.visit(login.after)
    assert "approval rule" in Question.objects.get(pk=space.sign_in()["id"]).obstacle
    credential.refresh_from_db()
    assert credential.status == "ready" and login.passwords == site.requests_to(secret) == []


@pytest.mark.no_browser
@pytest.mark.both_databases
def test_the_page_explains_a_rule_tries_an_address_and_names_who_can_get_round_it(cast):
    def posted(**form):
        return html.unescape(cast.admin.submit("/approvals", **form).text)

    assert "is not a method" in posted(do="add", text="POTS bank.example")
    posted(do="add", text="post https://Bank.example/transfer*")
    assert "already" in posted(do="add", text="POST bank.example/transfer*")
    page = posted(do="try", method="POST", url="www.bank.example:443/%54ransfer/new")
    assert "This needs an approval" in page and "These agents can: agent." in page
    assert "POST to bank.example or a subdomain, if the path begins with /transfer" in page
    assert "No rule matches" in posted(do="try", method="GET", url="bank.example/transfer")
    assert "Not a web address" in posted(do="try", method="GET", url="http://")
