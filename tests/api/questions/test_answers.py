"""Claiming and answering: who may, and what happens when two things come at once."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.support.cast import next_of, ok, refused

pytestmark = [pytest.mark.no_browser, pytest.mark.both_databases]


def together(*calls):
    with ThreadPoolExecutor(len(calls)) as pool:
        return [running.result() for running in [pool.submit(call) for call in calls]]


def test_done_twice_takes_effect_once(used_space):
    owner, question = used_space.cast.owner, used_space.hand_off()
    first, second = together(lambda: owner.answer(question), lambda: owner.answer(question))
    assert ok(first) == ok(second)
    later = used_space.hand_off()
    assert ok(owner.answer(question))["status"] == "done"
    assert used_space.control()["question"] == later
    assert used_space.agent.row.events.filter(body__question__id=question["id"]).count() == 1


def test_of_done_and_cancel_exactly_one_wins(cast, space):
    owner, admin, question = cast.owner, cast.admin, space.hand_off()
    answers = together(lambda: owner.answer(question), lambda: admin.answer(question, "cancel"))
    winner, loser = sorted(answers, key=lambda response: response.status_code)
    refused(loser, 409, "question_closed")
    outcome = (ok(winner)["status"], cast.agent.status_of(space.task))
    assert outcome in [("done", "running"), ("cancelled", "cancelled")]


def test_the_other_answer_from_the_same_person_is_too_late(used_space):
    question = used_space.hand_off()
    ok(used_space.cast.owner.answer(question))
    refused(used_space.cast.owner.answer(question, "cancel"), 409, "question_closed")
    refused(used_space.cast.owner.claim(question), 409, "question_closed")


def test_of_two_claims_exactly_one_wins(used_space):
    people = [used_space.cast.owner, used_space.cast.admin]
    for _ in range(5):
        question = used_space.hand_off()
        claims = together(*(lambda person=person, asked=question: person.claim(asked) for person in people))
        (won, winner), (lost, loser) = sorted(zip(claims, people, strict=True), key=lambda pair: pair[0].status_code)
        assert ok(won)["status"] == "pending"
        assert refused(lost, 409, "already_claimed")["holder"] == winner.name == used_space.get()["holder"]
        refused(loser.answer(question), 403, "forbidden")
        ok(winner.answer(question))


def test_an_answer_before_the_wait_starts_is_not_lost(used_space):
    question = used_space.hand_off()
    ok(used_space.cast.owner.answer(question))
    answered = ok(used_space.agent.get(f"/questions/{question['id']}", wait=50))
    assert answered["status"] == "done"
    assert "snapshot" in answered["next_step"]
    assert used_space.control(wait=50)["agent_has_control"]


@pytest.mark.server_settings(TEST_NO_REREAD=1)
def test_an_answer_wakes_every_kind_of_waiter(server, cast, agent, space):
    """All three are asleep before the answer, and nothing but its hint can wake them in the time that they get."""
    question = space.hand_off()
    assert ok(agent.get(f"/questions/{question['id']}", wait=0.2)) == question
    with ThreadPoolExecutor() as pool, contextlib.ExitStack() as stack:
        with server.until_waiting(3):
            worker = stack.enter_context(agent.socket("/ws/agent"))
            asking = pool.submit(agent.get, f"/questions/{question['id']}", wait=50)
            probing = pool.submit(space.control, wait=50)
        answered = ok(cast.owner.answer(question))
        assert ok(asking.result(15)) == probing.result(15)["question"] == answered
        assert next_of(worker, "question_closed")["question"] == answered
        assert next_of(worker, "control_changed")["agent_has_control"]


def test_only_the_right_person_may_claim_or_answer(used_space):
    cast, question = used_space.cast, used_space.hand_off()
    for person, status, code in [
        (cast.teammate, 403, "forbidden"),
        (cast.viewer, 403, "forbidden"),
        (cast.outsider, 404, "not_found"),
    ]:
        for response in (person.claim(question), person.answer(question), person.answer(question, "cancel")):
            refused(response, status, code)
    assert used_space.control()["question"] == question


def test_an_assignee_takes_the_owners_place_however_the_name_is_written(used_space):
    cast = used_space.cast
    for nobody in ("nobody", cast.viewer.name, cast.outsider.name):
        assert "assignee" in refused(used_space.post("hand-off", assignee=nobody), 400, "invalid")["errors"]
    question = used_space.hand_off(assignee=f" {cast.teammate.name.upper()} ")
    refused(cast.owner.claim(question), 403, "forbidden")
    ok(cast.teammate.answer(question))


def test_an_admin_may_cancel_for_a_holder_but_not_press_done(cast, space):
    question = space.hand_off()
    ok(cast.owner.claim(question))
    refused(cast.admin.answer(question), 403, "forbidden")
    assert ok(cast.admin.answer(question, "cancel"))["answered_by"] == cast.admin.name
    assert (space.get()["ownership"], space.get()["holder"]) == ("user", cast.owner.name)


def test_an_answer_must_be_exactly_right(used_space):
    agent, owner, question = used_space.agent, used_space.cast.owner, used_space.hand_off()
    body = {"task_id": question["task"], "question_id": question["id"], "action": "done"}
    refused(owner.post("/answers", **body | {"task_id": agent.task()["id"]}), 404, "not_found")
    extra = refused(owner.post("/answers", **body, password="hunter22"), 400, "invalid")
    assert "password" in extra["errors"] and "hunter22" not in str(extra)
    refused(owner.post("/answers", **body | {"action": "maybe"}), 400, "invalid")

    refused(agent.post("/answers", **body), 403, "forbidden")
    refused(agent.post(f"/questions/{question['id']}/claim"), 403, "forbidden")
    url = f"{agent.server.url}/api/v1/answers"
    refused(httpx.post(url, json=body), 401, "unauthenticated")
    refused(httpx.post(url, json=body, headers={"Cookie": owner.headers["Cookie"]}), 403, "forbidden")
    refused(httpx.post(url, json=body, headers=owner.headers | {"Origin": "http://localhost:1"}), 403, "forbidden")
    refused(owner.get("/tasks"), 401, "unauthenticated")
    assert used_space.control()["question"] == question
