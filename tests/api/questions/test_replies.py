"""Choices, texts and approvals that an agent asks for."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from handover.protocol import limits
from tests.support.cast import next_of, ok, refused
from tests.support.clients.viewer import Remote
from tests.support.pictures import as_rgb
from tests.support.waiting import becomes

pytestmark = pytest.mark.no_browser
INVOICES = ["INV-1 Müller", "INV-2 <b>", "INV-3"]


@pytest.fixture
def task(cast):
    return cast.agent.task(owner=cast.owner.name)


@pytest.mark.both_databases
def test_several_at_once_reach_every_waiter_and_take_nothing_from_the_agent(cast, agent, space):
    choice = agent.ask(space.task, "choice", choices=INVOICES)
    text, approval = agent.ask(space.task, "text"), agent.ask(space.task)
    assert (choice["space"], choice["answer"], agent.status_of(space.task)) == (None, None, "waiting")
    space.snapshot()
    ok(cast.owner.submit(f"/conversations/{space.conversation}/messages", text="Hello"), 204)
    refused(agent.post(f"/tasks/{space.task['id']}/finish", status="done"), 409, "question_pending")
    with agent.socket("/ws/agent") as worker, ThreadPoolExecutor() as pool:
        waiting = pool.submit(agent.question, choice, wait=30)
        answered = ok(cast.owner.reply(choice, INVOICES[1], comment=" That one\r\n"))
        assert answered["answer"] == {"value": INVOICES[1], "comment": "That one"}
        assert waiting.result() == next_of(worker, "question_closed")["question"] == answered
    assert (answered["status"], answered["answered_by"]) == ("done", cast.owner.name)
    ok(cast.owner.reply(text, "In March"))
    assert agent.status_of(space.task) == "waiting"
    assert "said no" in ok(cast.owner.reply(approval, False))["next_step"]
    assert agent.status_of(space.task) == "running"
    story = cast.owner.page(f"/conversations/{space.conversation}").text
    assert all(each in story for each in ("INV-2 &lt;b&gt;", "That one", "In March", "rejected"))


def test_a_value_is_taken_as_people_type_it_and_a_bad_one_changes_nothing(cast, agent, task):
    one, several = ({"kind": "choice", "choices": INVOICES, "multiple": many} for many in (False, True))
    for asked, bad, good, taken in [
        (one, ["INV-4", INVOICES, [], 1, True, {}], " inv-1 MÜLLER ", INVOICES[0]),
        (several, [[], ["INV-3", "x"], [["INV-3"]]], ["inv-3", INVOICES[0], "INV-3"], INVOICES[::2]),
        (several, [], "INV-3", ["INV-3"]),
        ({"kind": "text"}, [" ", 7, ["a"], "x" * (limits.ANSWER + 1)], " a\r\nb ", "a\nb"),
        ({"kind": " Approval"}, ["", "maybe", 1, [True], None], "Yes", True),
        ({"kind": "approval"}, [], "false", False),
    ]:
        question = agent.ask(task, **asked)
        for value in bad:
            assert "value" in refused(cast.owner.reply(question, value), 400, "invalid")["errors"]
        assert ok(cast.owner.reply(question, good))["answer"]["value"] == taken


def test_a_bad_question_is_refused(cast, agent, task):
    for field, body in [
        ("kind", {"kind": "browser_handoff"}),
        ("instruction", {"kind": "text", "instruction": " "}),
        ("choices", {"kind": "choice"}),
        ("choices", {"kind": "choice", "choices": ["Yes", "yes "]}),
        ("choices", {"kind": "choice", "choices": list(map(str, range(limits.CHOICES + 1)))}),
        ("choices", {"kind": "approval", "choices": ["a"]}),
        ("assignee", {"kind": "text", "assignee": cast.viewer.name}),
        ("space", {"kind": "text", "space": cast.open_space().id}),
    ]:
        problem = refused(agent.post(f"/tasks/{task['id']}/questions", **{"instruction": "?"} | body), 400, "invalid")
        assert field in problem["errors"]
    for _ in range(limits.PENDING_QUESTIONS):
        agent.ask(task)
    refused(agent.post(f"/tasks/{agent.task()['id']}/questions", kind="text", instruction="?"), 403, "forbidden")


@pytest.mark.both_databases
def test_one_answer_wins_and_only_its_repeat_is_taken_again(cast, agent, task):
    question = agent.ask(task)
    refused(cast.teammate.reply(question, True), 403, "forbidden")
    refused(cast.owner.answer(question), 400, "invalid")
    replies = [(cast.owner, True), (cast.admin, False)]
    with ThreadPoolExecutor() as pool:
        statuses = list(pool.map(lambda each: each[0].reply(question, each[1]).status_code, replies))
    assert sorted(statuses) == [200, 409]
    winner, value = replies[statuses.index(200)]
    assert ok(winner.reply(question, value))["answer"]["value"] is value
    refused(winner.reply(question, not value), 409, "question_closed")
    refused(agent.post(f"/questions/{question['id']}/withdraw"), 409, "question_closed")


def test_no_other_ending_is_a_yes(cast, agent, task, clock):
    expiring, withdrawn, cancelled = agent.ask(task, timeout=60), agent.ask(task), agent.ask(task)
    for _ in range(2):
        assert ok(agent.post(f"/questions/{withdrawn['id']}/withdraw"))["status"] == "withdrawn"
    clock.advance(61)
    refused(cast.owner.reply(expiring, True), 409, "question_closed")
    assert agent.question(expiring, wait=15)["status"] == "expired"
    for _ in range(2):
        assert ok(cast.owner.answer(cancelled, "cancel"))["status"] == "cancelled" == agent.status_of(task)
    for question in (expiring, withdrawn, cancelled):
        refused(cast.owner.reply(question, True), 409, "question_closed")
        assert agent.question(question)["answer"] is None


def test_a_hand_off_takes_no_reply_and_is_not_withdrawn_this_way(cast, agent, space):
    question = space.hand_off()
    refused(cast.owner.reply(question, True), 400, "invalid")
    refused(agent.post(f"/questions/{question['id']}/withdraw"), 400, "invalid")


def test_a_space_is_not_idle_while_its_task_waits_for_a_reply(cast, agent, space, clock):
    question, idle = agent.ask(space.task, timeout=7200), cast.open_space("idle")
    clock.advance(3600)
    becomes(lambda: idle.get()["state"], "closed")
    ok(cast.owner.reply(question, True))
    later = agent.ask(agent.task(), timeout=1)
    clock.advance(2)
    assert agent.question(later, wait=15)["status"] == "expired" and space.get()["state"] == "open"


def test_an_email_only_opens_the_question(cast, agent, task, mailbox):
    owner, question = cast.owner.with_email(), agent.ask(task)
    assert question["url"] in mailbox.next_to(owner.email).get_content()
    assert "Approve" in owner.page(question["url"].removeprefix(cast.server.url)).text
    assert owner.page(f"/questions/{question['id']}/reply?value=true").status_code == 405
    assert agent.question(question)["status"] == "pending"


@pytest.mark.needs_browser
def test_its_picture_is_masked_and_none_is_taken_of_a_hold(used_space, site):
    space, owner = used_space, used_space.cast.owner
    echo = "<input type=password autofocus oninput='shown.textContent = value'><h1 id=shown style=color:red></h1>"
    space.visit(site.page(f"<body bgcolor=lime>{echo}"))
    ok(owner.claim(hand_off := space.hand_off(reason="auth")))
    with Remote(owner, space) as hands:
        hands.type("WWWWWWWW")
    held = space.agent.ask(space.task, space=space.id)
    ok(owner.answer(hand_off))
    assert owner.page(f"/questions/{held['id']}/picture").status_code == 404
    pictures = []
    for text in ("WWWWWWWW", "MMMMMMMM"):
        space.value(f"shown.outerHTML = '<h1 id=shown>{text}</h1>'")
        question = space.agent.ask(space.task, space="main")
        pictures.append(as_rgb(owner.page(f"/questions/{question['id']}/picture").content)[40:])
        assert ok(owner.reply(question, True))["space"] == space.id
    ok(owner.reply(held, True))
    secret, other = ((picture[..., 1] < 100).sum() for picture in pictures)
    assert 0 < secret < other / 2, "dots have much less ink than these letters"
