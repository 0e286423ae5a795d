"""Two web processes and two hosts."""

import contextlib
import json
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from playwright.sync_api import expect
from prometheus_client.parser import text_string_to_metric_families
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from handover.models import Question
from handover.version import VERSION
from tests.support.cast import Space, Visitor, next_of, ok, refused
from tests.support.clients.cdp import Cdp
from tests.support.clients.viewer import Remote
from tests.support.servers.cluster import TOKEN, via
from tests.support.servers.server import handover
from tests.support.sites.bank import Bank
from tests.support.sites.sign_ins import GREEN, USER, YELLOW, SignInSite
from tests.support.waiting import becomes, eventually

FIELD = "<body style=background:red><input id=f type=password autofocus>"


def gauges(server):
    text = httpx.get(f"{server.url}/metrics", headers={"Authorization": f"Bearer {TOKEN}"}).text
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return {(sample.name, *sample.labels.values()): sample.value for sample in samples}


def test_the_agent_the_person_and_the_browser_are_in_three_processes(cluster, cast, agent, space, site):
    first, second = cluster.webs
    person = via(second, cast.owner)
    report = site.serve(content := bytes(range(256)) * 9000, Content_Disposition="attachment; filename=a.bin")
    [download] = space.visit(report)["downloads"]
    assert person.page(f"/files/{download['id']}").content == content
    ok(space.upload("b.bin", content), 201)
    space.visit(site.page(f"{FIELD}<input type=file>"))
    with Cdp(space) as cdp, agent.socket("/ws/agent") as worker, ThreadPoolExecutor() as pool:
        cdp.page("Cloudflare.handoff", instructions="Sign in", reason="auth")
        question = space.control()["question"]
        assert (
            gauges(second)["handover_questions_waiting",]
            == Question.objects.filter(ended_at=None, held_since=None).count()
            > 0
        )
        waiting = pool.submit(agent.get, f"/questions/{question['id']}", wait=50)
        with Remote(person, space) as hands:
            hands.until_colour(600, 400, (255, 0, 0))
            hands.type("across-three")
        refused(space.post("tools/snapshot"), 423, "user_in_control")
        ok(person.answer(question))
        assert ok(waiting.result())["status"] == next_of(worker, "question_closed")["question"]["status"] == "done"
        assert cdp.event("Cloudflare.handoffComplete")["success"] and cdp.value("f.value.length") == 12
    space.tool("file_upload", target="[type=file]", paths=["b.bin"])
    assert space.value("document.querySelector('[type=file]').files[0].size") == len(content)

    assert first.browsers() == second.browsers() == [] and first.stores("across-three") == []
    assert gauges(second)["handover_hand_back_seconds_count",] >= 1
    assert gauges(second)["handover_time_to_answer_seconds_count", "done"] >= 1
    assert gauges(first)["handover_spaces", agent.row.spaces.get().host] == 1
    logged = [json.loads(line) for line in second.log.splitlines() if line.startswith("{")]
    assert any(line["message"] == "space.done" and line["question"] == question["id"] for line in logged)


def test_a_sealed_sign_in_by_a_person_and_then_by_what_they_had_remembered(cluster, cast, site):
    login, person = SignInSite(site).be_careless(), via(cluster.webs[1], cast.owner)
    first, second = cast.open_space("first"), cast.open_space("second")
    assert len({space.host for space in cast.agent.row.spaces.all()}) == 2
    for space in (first, second):
        space.visit(f"{login.url}/home")
    question = first.sign_in()
    with Remote(person, first) as hands:
        hands.until_colour(900, 600, YELLOW)
        hands.type(USER)
        hands.press("Tab")
        hands.send("reply", prompt=hands.prompt()["id"], accept=True)
        hands.type(login.password)
        hands.press("Enter")
        hands.until_colour(900, 600, GREEN)
    ok(person.press(first, "remember"), 204)
    ok(person.answer(question))
    assert second.sign_in()["status"] == "done" and "Welcome" in first.text() and "Welcome" in second.text()
    assert cluster.webs[0].stores(login.marker, skipping=()) == []  # The hosts' folders and logs are in this one's.


def test_a_host_takes_nobody_without_its_token(cluster):
    for headers in ({}, {"Authorization": "Bearer wrong"}):
        with pytest.raises(InvalidStatus, match="401"):
            connect(cluster.addresses[0], additional_headers=headers, proxy=None)


def test_a_server_with_browsers_of_its_own_cannot_join(cluster):
    assert "already using this database" in handover("serve", "--port", "0").stderr


def test_spaces_go_to_the_least_loaded_host_and_none_to_one_that_drains(cluster, cast, agent):
    spaces = [agent.open_space("a"), agent.open_space("b", kind="desktop")]
    assert {cluster.host_of(each) for each in spaces} == set(cluster.hosts)
    spaces[1].tool("exec", command="echo made > made.txt")
    assert [file["name"] for file in spaces[1].files()] == ["made.txt"]
    ok(spaces[0].post("complete"))
    emptied = agent.row.spaces.get(name="a").host
    assert "draining" in handover("hosts", "drain", emptied, "--wait").stdout
    assert cluster.host_of(agent.open_space("c")) is cluster.host_of(spaces[1])
    assert "draining" not in (listed := handover("hosts", "resume", emptied).stdout) and VERSION in listed


def test_what_two_processes_race_for_happens_once(cluster, cast, agent, site, mailbox):
    agents = [via(web, agent) for web in cluster.webs]
    with ThreadPoolExecutor() as pool:
        opened = list(pool.map(lambda each: each.post("/spaces", name="main"), agents))
        assert sorted(response.status_code for response in opened) == [200, 201]
        space, arrived, release = Space(agent, opened[0].json()), threading.Event(), threading.Event()
        slow = site.route(lambda request: (arrived.set(), release.wait(30), request.respond()))
        keyed = {"json": {"url": slow}, "headers": {"Idempotency-Key": "once"}}
        calls = [pool.submit(each.http.post, f"{space.path}/tools/navigate", **keyed) for each in agents]
        assert arrived.wait(30)
        release.set()
        assert sorted(call.result().json().get("code", "") for call in calls) == ["", "already_executed"]
    assert len(site.requests_to(slow)) == 1

    owner, teammate = cast.owner.with_email(), cast.teammate.with_email()
    question = space.hand_off(assignee=owner.name, timeout=5)
    assert ok(agents[1].get(f"/questions/{question['id']}", wait=30))["status"] == "expired"
    assert (len(mailbox.to(owner.email)), len(mailbox.to(teammate.email))) == (1, 1)
    actions = list(agent.row.conversations.get().audit.values_list("action", flat=True))
    assert actions.count("question.escalated") == actions.count("space.deadline") == 1


def test_restarting_every_web_process_mid_login_loses_nothing(cluster, cast, agent, space, site, desk_of):
    space.visit(site.page(FIELD))
    question, desk = space.hand_off(reason="auth"), desk_of(cast.owner)
    desk.open(space.url, "claims")
    desk.click(20, 15)
    desk.keyboard.type("first half, ")
    site.expect("f", "first half, ")
    with ThreadPoolExecutor() as pool:
        arrived = threading.Event()
        slow = site.route(lambda request: (arrived.set(), time.sleep(1), request.respond("Finished")))
        in_flight = pool.submit(agent.post, f"/tasks/{question['task']}/fetch", url=slow)
        assert arrived.wait(30) and cluster.webs[0].stop() == 0
        assert ok(in_flight.result())["text"] == "Finished"
    cluster.webs[1].kill()
    expect(desk.viewer).to_contain_text("Reconnecting")
    cluster.mend()
    desk.ready()
    assert space.get()["holder"] == cast.owner.name
    desk.keyboard.type("second half")
    site.expect("f", "first half, second half")
    desk.done()
    assert space.value("f.value.length") == 23


def test_a_silent_host_loses_its_spaces_and_they_can_be_reopened(cluster, cast, agent, site, desk_of):
    space = cast.open_space(profile="portal")
    space.visit(site.page("Signed in", Set_Cookie="session=1"))
    ok(cast.owner.answer(space.hand_off()))
    space.visit((last := site.page(FIELD)) + "?code=1")
    eventually(agent.row.spaces.filter(last_url=last).exists)
    question, host, desk = space.hand_off(), cluster.host_of(space), desk_of(cast.owner)
    desk.open(space.url, "claims")
    browsers = len(host.browsers())
    host.process.send_signal(signal.SIGSTOP)
    try:
        assert ok(via(cluster.webs[1], agent).get(f"/questions/{question['id']}", wait=50))["status"] == "interrupted"
        expect(desk.page.get_by_text("Its host stopped answering")).to_be_visible()
        site.forget()
        desk.button("Reopen main").click()
        desk.sees(600, 400, (255, 0, 0))
    finally:
        host.process.send_signal(signal.SIGCONT)
    assert site.requests_to(last)[0].headers["Cookie"] == "session=1"
    refused(space.post("tools/snapshot"), 409, "space_lost")
    becomes(lambda: len(host.browsers()), browsers - 1, seconds=30)

    desk.button("Give to the agent").click()
    again = agent.space("main")
    assert again.control(wait=15)["agent_has_control"]
    assert cluster.host_of(again).stop() == 0
    assert again.get()["state"] == "lost"
    reopened = Space(agent, ok(again.post("reopen"), 201))
    assert reopened.tool("snapshot")["url"] == last and reopened.task == space.task


def test_without_redis_or_the_database_it_waits_and_says_so(cluster, cast, agent, space, postgres):
    from django.db import connection

    person, question = via(cluster.webs[1], cast.owner), space.hand_off()
    cluster.redis.kill()
    postgres.kill()
    try:
        assert refused(agent.get("/tasks"), 503, "unavailable")
        assert httpx.get(f"{cluster.webs[0].url}/healthz", timeout=30).status_code == 503
        assert "The database cannot be reached" in person.page("/").text
    finally:
        postgres.start()
        connection.close()
        connection.close_pool()
    eventually(lambda: person.answer(question).is_success, seconds=60)
    eventually(lambda: agent.get(f"/questions/{question['id']}").json().get("status") == "done", seconds=60)
    assert "signing in needs" in Visitor(cluster.webs[1]).sign_in("nobody", "password").text

    # Progress reaches a page only as a hint, so this shows that hints cross again.
    cluster.redis.start()
    with person.socket(f"/ws/conversations/{space.conversation}") as page:

        def heard():
            agent.post(f"/tasks/{question['task']}/progress", text="Back")
            with contextlib.suppress(TimeoutError):
                return "user_progress" in page.recv(0.3)

        eventually(heard, seconds=30)
    eventually(lambda: space.post("complete").is_success, seconds=60)


@pytest.mark.parametrize("dying", ["web", "host"])
def test_a_paused_request_waits_out_a_web_process_and_dies_with_its_host(cluster, cast, site, dying):
    cast.add_rule((bank := Bank(site)).rule)
    bank.open(space := cast.open_space())
    question = space.tool("click", target="#form")["approval"]
    person, agent = via(cluster.webs[1], cast.owner), via(cluster.webs[1], cast.agent)
    assert person.page(f"/questions/{question['id']}/picture").status_code == 200
    (cluster.webs[0] if dying == "web" else cluster.host_of(space)).kill()
    status = agent.question(question, wait=1 if dying == "web" else 30)["status"]
    assert (status, bank.received()) == ("pending" if dying == "web" else "interrupted", [])
    assert person.reply(question, True).status_code == (200 if dying == "web" else 409)
    becomes(lambda: len(bank.received()), int(dying == "web"))
    cluster.mend()


def test_the_demo_reaches_its_portal_on_any_host_through_either_web_process(cluster, cast):
    for web, person in zip(cluster.webs, (cast.owner, cast.teammate), strict=True):
        via(web, person).submit("/demo")
        asked = eventually(Question.objects.filter(task__owner=person.row).first, seconds=60)
        assert asked.instruction.startswith("Please sign in to the practice portal")
        assert asked.task.tool_calls.filter(name="navigate", status="done").exists()
    for task in cast.team.agents.get(is_demo=True).tasks.all():
        cast.admin.submit(f"/tasks/{task.id}/stop")
