"""Tasks, messages, progress and the worker's socket."""

import json
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from handover.actions.teams import teams
from handover.protocol import limits
from tests.support.cast import Caller, next_of, ok, refused
from tests.support.waiting import eventually

pytestmark = [pytest.mark.no_browser, pytest.mark.both_databases]


def ask(cast, text):
    response = cast.owner.submit("/conversations", agent=cast.agent.row.id, text=text)
    return response.headers["location"]


def test_a_task_has_the_documented_fields(cast, agent):
    task = agent.task(title=" Rechnungen für März ", owner=cast.owner.name)
    assert task["id"].startswith("tsk_") and task["created_at"].endswith("Z")
    expected = {"title": "Rechnungen für März", "status": "running", "progress": "", "parent": None}
    expected |= {"owner": cast.owner.name, "reads_remaining": None}
    assert task.items() >= expected.items()
    assert task["url"] == f"{cast.server.url}/conversations/{task['conversation']}"
    child = agent.task(parent=task["id"])
    assert (child["conversation"], child["owner"]) == (task["conversation"], cast.owner.name)


def test_what_a_person_types_is_queued_and_taken_once(cast, agent, clock):
    assert agent.post("/tasks/next").status_code == 204
    with ThreadPoolExecutor() as pool:
        with cast.server.until_waiting(3):
            takers = [pool.submit(agent.post, "/tasks/next?wait=20") for _ in range(3)]
        conversation = ask(cast, "Get the invoices\nfor March")
        eventually(lambda: any(taker.done() for taker in takers))
        clock.advance(21)
        taken = [taker.result().json() for taker in takers if taker.result().status_code == 200]
    assert [(task["title"], task["status"], task["owner"]) for task in taken] == [
        ("Get the invoices", "running", cast.owner.name)
    ]

    messages = f"/tasks/{taken[0]['id']}/messages"
    [first] = ok(agent.get(messages))["results"]
    assert (first["author"], first["text"]) == (cast.owner.name, "Get the invoices\nfor March")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(agent.get, messages, after=first["id"], wait=50)
        ok(cast.teammate.submit(f"{conversation}/messages", text="And April"), 204)
        assert [message["text"] for message in ok(waiting.result())["results"]] == ["And April"]

    ok(agent.post(f"/tasks/{taken[0]['id']}/finish", status="done"))
    ok(cast.teammate.submit(f"{conversation}/messages", text="And May"), 204)
    assert ok(agent.post("/tasks/next"))["owner"] == cast.teammate.name


def test_a_viewer_cannot_write(cast):
    assert cast.viewer.submit(f"{ask(cast, 'Hello')}/messages", text="Me too").status_code == 403


def test_progress_reaches_the_page_and_never_the_transcript(cast, agent):
    task = agent.task()
    with cast.owner.socket(f"/ws/conversations/{task['conversation']}") as page, agent.socket("/ws/agent") as worker:
        next_of(page, "view")
        ok(agent.post(f"/tasks/{task['id']}/progress", text="Step 1"))
        assert next_of(page, "user_progress") == {"type": "user_progress", "task": task["id"], "text": "Step 1"}
        worker.send(json.dumps({"type": "report_progress", "task": task["id"], "text": "Step 2"}))
        assert next_of(page, "user_progress")["text"] == "Step 2"
        worker.send("{")
        assert next_of(worker, "error")["code"] == "invalid"
    assert ok(agent.get(f"/tasks/{task['id']}"))["progress"] == "Step 2"
    assert ok(agent.get(f"/tasks/{task['id']}/messages"))["results"] == []


def test_a_tool_call_is_a_name_and_a_status_and_nothing_else(cast, agent):
    task = agent.task()
    path = f"/tasks/{task['id']}/tool-calls"
    refused(agent.post(path, name="search", status="done", arguments={"q": "x"}), 400, "invalid")
    ok(agent.post(path, name="web_search", status="done"), 201)
    assert "<code>web_search</code>" in cast.owner.page(f"/conversations/{task['conversation']}").text


def test_an_ended_task_takes_nothing_more(agent):
    task = agent.task()
    path = f"/tasks/{task['id']}"
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(agent.get, path, wait=50)
        ok(agent.post(f"{path}/finish", status="failed"))
        assert ok(waiting.result())["status"] == "failed"
    for route, body in [
        (f"{path}/messages", {"text": "x"}),
        (f"{path}/progress", {"text": "x"}),
        (f"{path}/tool-calls", {"name": "x", "status": "done"}),
        (f"{path}/fetch", {"url": "localhost:1"}),
        (f"{path}/finish", {"status": "done"}),
        ("/tasks", {"title": "x", "parent": task["id"]}),
        ("/spaces", {"name": "x", "task": task["id"]}),
    ]:
        refused(agent.post(route, **body), 409, "task_ended")


def test_tasks_nest_only_so_deep(agent):
    task = agent.task()
    for _ in range(limits.TASK_DEPTH):
        task = agent.task(parent=task["id"])
    refused(agent.post("/tasks", title="x", parent=task["id"]), 400, "invalid")


def test_a_list_comes_in_pages(agent):
    made = [agent.task()["id"] for _ in range(5)]
    page, listed = ok(agent.get("/tasks", limit=2)), []
    while listed.extend(task["id"] for task in page["results"]) or page["next"]:
        page = ok(agent.get(page["next"]))
    assert listed == made[::-1]


def test_an_agent_sees_only_its_own(cast, used_space):
    other, question = used_space.cast.add_agent(f"other-{cast.team.pk}"), used_space.hand_off()
    for stranger in (other, cast.agent):
        for path in (used_space.path, "/spaces/main", f"/tasks/{question['task']}", f"/questions/{question['id']}"):
            refused(stranger.get(path), 404, "not_found")
        refused(stranger.post(f"{used_space.path}/take-over"), 404, "not_found")
        refused(stranger.post("/tasks", title="x", conversation=used_space.conversation), 404, "not_found")
        assert ok(stranger.get("/spaces"))["results"] == ok(stranger.get("/tasks"))["results"] == []


def test_every_worker_socket_hears_everything_and_one_that_was_away_catches_up(cast, agent):
    with agent.socket("/ws/agent") as first, agent.socket("/ws/agent") as second:
        conversation = ask(cast, "Hello")
        ok(cast.owner.submit(f"{conversation}/messages", text="More"), 204)
        task = ok(agent.post("/tasks/next"))
        ok(cast.owner.submit(f"/tasks/{task['id']}/stop"), 204)
        heard = [json.loads(first.recv(15)) for _ in range(3)]
        assert [json.loads(second.recv(15)) for _ in range(3)] == heard
    assert [(each["seq"], each["type"], each["task"]) for each in heard] == [
        (1, "task_queued", task["id"]),
        (2, "message", task["id"]),
        (3, "task_cancelled", task["id"]),
    ]
    with agent.socket("/ws/agent?after=1") as late:
        assert [json.loads(late.recv(15)) for _ in range(2)] == heard[1:]


def test_a_revoked_agent_loses_its_socket_and_its_token(agent, clock):
    with agent.socket("/ws/agent") as worker:
        teams.revoke_agent(actor=None, agent=agent.row)
        clock.advance(10)  # This process cannot send the server a hint, just as a command could not.
        with pytest.raises(ConnectionClosed, match="4401"):
            worker.recv(15)
    refused(agent.get("/tasks"), 401, "unauthenticated")
    assert agent.server.stores(agent.token) == []


def test_sockets_refuse_strangers_and_other_sites(cast, agent, used_space):
    page, view = f"/ws/conversations/{used_space.conversation}", f"/ws/spaces/{used_space.id}"
    nobody, owner = Caller(cast.server, {}), used_space.cast.owner
    attempts = [(caller, path, None) for caller in (nobody, agent, cast.admin) for path in (page, view)]
    attempts += [(nobody, "/ws/agent", None), (owner, "/ws/agent", None), (owner, "/ws/nothing", None)]
    attempts += [(owner, path, "http://127.0.0.1:1") for path in (page, view, "/ws/inbox")]
    for caller, path, origin in attempts:
        with pytest.raises(InvalidStatus, match="403"), caller.socket(path, origin=origin):
            pass


def test_signing_out_closes_a_persons_socket(cast, clock):
    with cast.owner.socket("/ws/inbox") as page:
        next_of(page, "view")
        cast.owner.submit("/accounts/logout/")
        clock.advance(10)
        with pytest.raises(ConnectionClosed, match="4401"):
            next_of(page, "never")


def test_waiting_agents_hold_no_thread(server, agent):
    task, process = agent.task(), psutil.Process(server.process.pid)
    threads = process.num_threads()
    with ThreadPoolExecutor(80) as pool:
        with server.until_waiting(60):
            waits = [pool.submit(agent.get, f"/tasks/{task['id']}", wait=50) for _ in range(80)]
        assert process.num_threads() < threads + 15
        ok(agent.post(f"/tasks/{task['id']}/finish", status="done"))
        assert {ok(wait.result())["status"] for wait in waits} == {"done"}


def test_a_refused_socket_says_why(cast, used_space):
    nobody, view = Caller(cast.server, {}), f"/ws/spaces/{used_space.id}"
    for caller, origin, code, reason in [
        (nobody, None, 4401, "You are not signed in."),
        (cast.admin, None, 4404, "There is no space"),
        (used_space.cast.owner, "http://127.0.0.1:1", 4403, "HANDOVER_PUBLIC_URL"),
    ]:
        with pytest.raises(InvalidStatus) as refusal, caller.socket(view, origin=origin):
            pass
        assert refusal.value.response.status_code == 403 and reason in refusal.value.response.reason_phrase
        with caller.socket(f"{view}?refusal=close", origin=origin) as socket, pytest.raises(ConnectionClosed) as closed:
            socket.recv(15)
        assert closed.value.rcvd.code == code and reason in closed.value.rcvd.reason
