"""Idempotency-Key."""

from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.support.cast import ok, refused
from tests.support.waiting import eventually

pytestmark = [pytest.mark.no_browser, pytest.mark.both_databases]


def keyed(caller, key, path, /, **body):
    return caller.http.post(path, json=body, headers={"Idempotency-Key": key})


def test_a_retry_replays_the_first_answer(cast, agent):
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda _: ok(keyed(agent, "k", "/tasks", title="Once"), 201), range(4)))
    assert answers == ok(agent.get("/tasks"))["results"] * 4
    refused(keyed(agent, "k", "/tasks", title="Another"), 409, "idempotency_conflict")
    refused(keyed(agent, "k", "/spaces", title="Once"), 409, "idempotency_conflict")
    assert ok(keyed(cast.add_agent("other"), "k", "/tasks", title="Once"), 201) != answers[0]
    refused(keyed(agent, "k" * 256, "/tasks", title="Once"), 400, "invalid")


def test_a_late_retry_does_not_ask_or_upload_again(cast, agent, space):
    uploads = [ok(space.upload("a.txt", b"a", headers={"Idempotency-Key": "file"}), 201) for _ in range(2)]
    assert uploads == space.files() * 2
    refused(space.upload("a.txt", b"b", headers={"Idempotency-Key": "file"}), 409, "idempotency_conflict")

    first = ok(keyed(agent, "ask", f"{space.path}/hand-off"))
    claim = f"/questions/{first['question']['id']}/claim"
    claimed = ok(keyed(cast.owner, "claim", claim))
    ok(cast.owner.answer(first["question"]))
    assert ok(keyed(agent, "ask", f"{space.path}/hand-off")) == first
    assert ok(keyed(cast.owner, "claim", claim)) == claimed
    assert space.control()["agent_has_control"]


@pytest.mark.needs_browser
def test_a_tool_runs_once_and_its_result_is_not_stored(used_space, site):
    space, agent = used_space, used_space.agent
    space.visit(
        site.page("<title>A private title</title><button onclick='window.n = (window.n ?? 0) + 1'>Pay</button>")
    )
    click = f"{space.path}/tools/click"
    question = space.hand_off()
    refused(keyed(agent, "pay", click, target="button"), 423, "user_in_control")
    ok(space.cast.owner.answer(question))
    ok(keyed(agent, "pay", click, target="button"))  # The refusal ran nothing, so the key was still free.
    refused(keyed(agent, "pay", click, target="button"), 409, "already_executed")

    calls = [{"tool": "click", "args": {"target": "button"}}, {"tool": "click", "args": {"target": "e99"}}]
    refused(keyed(agent, "batch", f"{space.path}/batch", calls=calls), 400, "stale_ref")
    refused(keyed(agent, "batch", f"{space.path}/batch", calls=calls), 409, "already_executed")
    assert space.value("n") == 2
    assert agent.server.stores("A private title") == []


@pytest.mark.needs_browser
def test_a_call_that_the_server_died_in_has_an_unknown_outcome(servers, server, agent, space, site, clock):
    slow = site.route(lambda request: eventually(lambda: not server.running))
    with ThreadPoolExecutor() as pool:
        call = pool.submit(keyed, agent, "k", f"{space.path}/tools/navigate", url=slow)
        eventually(lambda: site.requests_to(slow))
        server.kill()
        with pytest.raises(httpx.TransportError):
            call.result()
    servers.restart()
    clock.advance(7)  # The call counts as dead once its process has been silent for a while.
    refused(keyed(agent, "k", f"{space.path}/tools/navigate", url=slow), 409, "outcome_unknown")
