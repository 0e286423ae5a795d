"""Every cell of the control table, through the API."""

import pytest

from tests.support.cast import ok, refused
from tests.support.waiting import becomes, eventually

pytestmark = [pytest.mark.no_browser, pytest.mark.both_databases]

AGENT, DELEGATED, USER = "agent", "agentDelegatedToUser", "user"
DONE, SKIPPED = {"done": True}, {"done": False, "skipped": "user-owned"}


def standing(space):
    """State, ownership, holder, the latest question's status, and the task's."""
    control = space.control()
    assert control["agent_has_control"] == (control["state"] == "open" and control["ownership"] == AGENT)
    question = control["question"] and control["question"]["status"]
    return control["state"], control["ownership"], space.get()["holder"], question, control["task_status"]


def keep(space):
    assert ok(space.post("complete", keep=True)) == DONE


def test_the_agent_acts_only_while_it_has_control(space):
    assert space.tool("snapshot")["url"] == "about:blank"
    question = space.hand_off()
    problem = refused(space.post("tools/snapshot"), 423, "user_in_control")
    assert (problem["question"], problem["outcome"]) == (question, "not_started")
    keep(space)
    assert refused(space.post("tools/snapshot"), 423, "user_in_control")["question"] is None


@pytest.mark.parametrize(("route", "kind"), [("hand-off", "browser_handoff"), ("box-help", "box_help")])
def test_asking_for_help(cast, space, route, kind):
    question = ok(space.post(route, instruction="Sign in", reason="auth"))["question"]
    assert (question["kind"], question["instruction"], question["space"]) == (kind, "Sign in", space.id)
    assert standing(space) == ("open", DELEGATED, None, "pending", "waiting")
    assert ok(space.post(route, instruction="Something else")) == DONE | {"question": question}

    ok(cast.owner.answer(question))
    assert standing(space) == ("open", AGENT, None, "done", "running")
    ok(cast.owner.press(space, "take-control"), 204)
    takeover = ok(space.post(route, instruction="While you are there"))["question"]
    assert (takeover["kind"], takeover["instruction"]) == ("takeover", "While you are there")
    assert takeover["expires_at"] is None

    keep(space)
    assert ok(space.post(route)) == SKIPPED


def test_take_over_needs_no_consent_while_nobody_is_at_the_controls(space):
    assert ok(space.post("take-over")) == DONE
    assert standing(space) == ("open", AGENT, None, None, "running")
    space.hand_off()
    assert ok(space.post("take-over")) == DONE
    assert standing(space) == ("open", AGENT, None, "withdrawn", "running")
    keep(space)
    assert standing(space)[:2] == ("open", USER)
    assert ok(space.post("take-over")) == DONE
    assert standing(space)[:2] == ("open", AGENT)


def test_take_over_and_closing_are_refused_while_a_person_is_at_the_controls(cast, space):
    def both_refused():
        before = standing(space)
        for route in ("take-over", "complete"):
            refused(space.post(route), 423, "user_in_control")
        assert standing(space) == before

    question = space.hand_off()
    ok(cast.owner.claim(question))
    both_refused()
    ok(cast.owner.answer(question))

    ok(cast.owner.press(space, "take-control"), 204)
    ok(cast.owner.press(space, "release"), 204)
    both_refused()  # Taken over, and not yet handed back.

    keep(space)
    ok(cast.owner.press(space, "take-control"), 204)
    both_refused()


def test_force_overrides_a_person_and_says_so(cast):
    space = cast.open_space(agent=cast.add_agent("forceful", "force"))
    ok(cast.owner.claim(space.hand_off()))
    assert ok(space.post("take-over")) == DONE
    assert standing(space) == ("open", AGENT, None, "withdrawn", "running")
    assert (
        f"took the page from {cast.owner.name} by force" in cast.owner.page(f"/conversations/{space.conversation}").text
    )

    keep(space)
    ok(cast.owner.press(space, "take-control"), 204)
    assert ok(space.post("complete")) == DONE
    assert standing(space)[0] == "closed"
    forced = space.agent.row.conversations.get().audit.filter(detail__forced=True).order_by("pk")
    assert [entry.action for entry in forced] == ["space.take_over", "space.complete"]


@pytest.mark.needs_browser
def test_keep_leaves_the_page_to_the_person_and_a_holder_stays(cast, space, site):
    space.visit(url := site.page("<title>Kept</title>"))
    ok(cast.owner.claim(space.hand_off()))
    keep(space)
    assert standing(space) == ("open", USER, cast.owner.name, "withdrawn", "running")
    assert ok(space.post("complete", keep=True)) == SKIPPED
    ok(cast.owner.press(space, "give"), 204)
    assert standing(space)[:3] == ("open", AGENT, None)
    assert space.tool("snapshot")["url"] == url


@pytest.mark.parametrize(("prepare", "question"), [(None, None), ("hand-off", "withdrawn"), ("keep", None)])
def test_complete_closes_the_space_which_then_refuses_all_but_complete_and_reads(space, prepare, question):
    if prepare:
        keep(space) if prepare == "keep" else space.hand_off()
    assert ok(space.post("complete")) == DONE
    closed = standing(space)
    assert (closed[0], closed[3], closed[4]) == ("closed", question, "running")
    for route in ("tools/snapshot", "hand-off", "box-help", "take-over"):
        refused(space.post(route), 409, "space_closed")
    assert ok(space.post("complete", keep=True)) == ok(space.post("complete")) == DONE
    assert (standing(space), space.files()) == (closed, [])


def test_taking_and_releasing_control(cast, space):
    owner = cast.owner
    ok(owner.press(space, "take-control"), 204)
    assert standing(space) == ("open", DELEGATED, owner.name, "pending", "waiting")
    question = space.control()["question"]
    ok(owner.press(space, "release"), 204)
    assert standing(space) == ("open", DELEGATED, None, "pending", "waiting")
    ok(owner.press(space, "take-control"), 204)
    assert (space.get()["holder"], space.control()["question"]["id"]) == (owner.name, question["id"])
    assert ok(owner.answer(question))["answered_by"] == owner.name

    keep(space)
    ok(owner.press(space, "take-control"), 204)
    assert standing(space)[:3] == ("open", USER, owner.name)
    ok(owner.press(space, "release"), 204)
    assert standing(space)[:3] == ("open", USER, None)


def test_a_person_closes_only_a_page_that_is_theirs(cast, space):
    assert cast.owner.press(space, "close").status_code == 403
    keep(space)
    ok(cast.owner.press(space, "close"), 204)
    assert standing(space)[0] == "closed"


def test_stop_cancels_the_task_and_closes_its_space(cast, space):
    assert cast.teammate.submit(f"/tasks/{space.task['id']}/stop").status_code == 403
    ok(cast.owner.submit(f"/tasks/{space.task['id']}/stop"), 204)
    assert standing(space) == ("closed", AGENT, None, None, "cancelled")


def test_cancel_stops_a_task_and_its_children_and_not_its_parent_or_sibling(cast, agent):
    parent = agent.task()
    task, sibling = agent.task(parent=parent["id"]), agent.task(parent=parent["id"])
    child = agent.task(parent=task["id"])
    own, held, beside = (agent.open_space(f"of-{n}", task=each["id"]) for n, each in enumerate([task, child, sibling]))
    question = own.hand_off()
    ok(cast.teammate.claim(held.hand_off()))
    beside.hand_off()
    ok(cast.owner.claim(question))

    assert ok(cast.owner.answer(question, "cancel"))["status"] == "cancelled"
    assert standing(own) == ("closed", DELEGATED, None, "cancelled", "cancelled")
    assert standing(held) == ("open", USER, cast.teammate.name, "cancelled", "cancelled")
    assert standing(beside) == ("open", DELEGATED, None, "pending", "waiting")
    assert agent.status_of(parent) == "running"


def test_a_deadline_ends_only_a_question_that_has_no_holder(cast, agent, space, clock):
    held = space.hand_off(timeout=30)
    ok(cast.owner.claim(held))
    other = cast.open_space("other")
    unheld = other.hand_off(timeout=30)
    clock.advance(31)
    assert ok(agent.get(f"/questions/{unheld['id']}", wait=20))["status"] == "expired"
    assert standing(other) == ("open", AGENT, None, "expired", "running")
    assert standing(space)[3] == "pending"


@pytest.mark.needs_browser
def test_when_browsers_die_their_spaces_are_lost(cast, server, space):
    asking, kept = cast.open_space("asking"), cast.open_space("kept")
    asking.hand_off()
    keep(kept)
    for browser in server.browsers():
        browser.kill()
    assert asking.control(wait=20)["question"]["status"] == "interrupted"
    for each in (space, asking, kept):
        becomes(lambda each=each: standing(each)[0], "lost")
        refused(each.post("tools/snapshot"), 409, "space_lost")
        assert ok(each.post("complete")) == DONE
    assert cast.agent.status_of(asking.task) == "running"
    assert eventually(lambda: cast.agent.post("/spaces", name="main").status_code == 201)


def test_finish_waits_for_questions_below_it_and_then_ends_everything(cast, agent):
    parent = agent.task()
    child = agent.task(parent=parent["id"])
    space = agent.open_space(task=child["id"])
    question = space.hand_off()
    refused(agent.post(f"/tasks/{parent['id']}/finish", status="done"), 409, "question_pending")
    ok(cast.owner.answer(question))
    assert ok(agent.post(f"/tasks/{parent['id']}/finish", status="done", result="All done"))["status"] == "done"
    assert standing(space) == ("closed", AGENT, None, "done", "cancelled")
    assert [m["text"] for m in ok(agent.get(f"/tasks/{parent['id']}/messages"))["results"]] == ["All done"]


def test_a_kept_space_whose_task_has_ended_gets_a_new_task_in_the_same_conversation(cast, agent):
    space = agent.open_space()
    for come_back in (lambda: space.post("take-over"), lambda: cast.teammate.press(space, "give")):
        old = space.get()["task"]
        keep(space)
        assert standing(space)[4] == "done"
        assert come_back().is_success
        task = ok(agent.get(f"/tasks/{space.get()['task']}"))
        assert (task["id"] != old, task["status"], task["conversation"]) == (True, "running", space.conversation)
