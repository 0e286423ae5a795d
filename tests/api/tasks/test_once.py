"""A form that is sent twice acts once, and a follow-up is never dropped."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from handover.actions.spaces import spaces
from handover.actions.tasks import tasks
from tests.support.cast import next_of, ok, refused

pytestmark = [pytest.mark.no_browser, pytest.mark.both_databases]


def form_on(person, path):
    return {"csrfmiddlewaretoken": re.search(r'csrfmiddlewaretoken" value="(\w+)', person.page(path).text)[1]}


def together(send):
    with ThreadPoolExecutor() as pool:
        return list(pool.map(lambda _: send(), range(3)))


def test_copies_of_a_form_get_one_task_and_a_new_rendering_gets_another(cast, agent):
    def start(form):
        return cast.owner.submit("/conversations", agent=agent.row.id, text="Hello", **form).headers["location"]

    form = form_on(cast.owner, "/")
    [first] = set(together(lambda: start(form)))
    assert start(form_on(cast.owner, "/")) != first and agent.row.tasks.count() == 2


def test_each_copy_shows_the_one_token_and_it_is_not_stored(cast, server):
    form = form_on(cast.admin, "/agents")
    pages = together(lambda: cast.admin.submit("/agents", do="add", name="scout", **form).text)
    [token] = {re.search(r'<pre tabindex="0">(hnd_\S+?)<', page)[1] for page in pages}
    assert cast.team.agents.get(name="scout").tokens.count() == 1 and server.stores(token) == []


def test_a_button_acts_once_and_a_refused_one_may_be_pressed_again(cast, space):
    question = space.hand_off()
    path, rows = f"/questions/{question['id']}/extend", space.agent.row.spaces.get().questions
    deadline = rows.get().expires_at
    assert cast.teammate.submit(path, once="a").status_code == 403
    cast.teammate.row.memberships.update(role="admin")
    assert {each.status_code for each in together(lambda: cast.teammate.submit(path, once="a"))} == {204}
    assert (rows.get().expires_at - deadline).total_seconds() == 3600


def test_giving_back_undoes_a_take_over_but_answers_no_question(cast, agent):
    space = cast.open_space(profile="shop")
    ok(cast.owner.press(space, "take-control"), 204)
    assert cast.teammate.press(space, "give-back").status_code == 403
    for _ in range(2):
        ok(cast.owner.press(space, "give-back"), 204)
    control = space.control()
    assert (control["agent_has_control"], control["task_status"]) == (True, "running")
    assert control["question"]["status"] == "withdrawn" and "gave the page back" in control["question"]["next_step"]
    assert agent.row.profiles.get().saved_at is None
    ok(cast.owner.claim(space.hand_off()))
    assert cast.owner.press(space, "give-back").json()["code"] == "question_pending"
    refused(space.post("tools/snapshot"), 423, "user_in_control")


def follow_up(cast, task, text):
    ok(cast.owner.submit(f"/conversations/{task['conversation']}/messages", text=text), 204)


@pytest.mark.parametrize("status", ["done", "failed"])
def test_follow_ups_that_were_not_read_become_the_next_task(cast, agent, status):
    task = agent.task()
    follow_up(cast, task, "Read in time")
    ok(agent.get(f"/tasks/{task['id']}/messages"))
    for text in ("And the receipts", "As PDFs"):
        follow_up(cast, task, text)
    ok(agent.post(f"/tasks/{task['id']}/finish", status=status))
    following = ok(agent.post("/tasks/next"))
    assert (following["conversation"], following["owner"]) == (task["conversation"], cast.owner.name)
    messages = ok(agent.get(f"/tasks/{following['id']}/messages"))["results"]
    assert [message["text"] for message in messages] == ["And the receipts", "As PDFs"]
    ok(agent.post(f"/tasks/{following['id']}/finish", status="done"))
    ok(agent.post("/tasks/next"), 204)


def test_a_follow_up_is_not_repeated_if_the_socket_had_it_or_the_task_was_stopped(cast, agent):
    stopped, heard = agent.task(), agent.task()
    follow_up(cast, stopped, "Too late")
    ok(cast.owner.submit(f"/tasks/{stopped['id']}/stop"), 204)
    with agent.socket("/ws/agent") as worker:
        follow_up(cast, heard, "And the receipts")
        next_of(worker, "message")
    ok(agent.post(f"/tasks/{heard['id']}/finish", status="done"))
    ok(agent.post("/tasks/next"), 204)


def test_a_space_is_reopened_in_its_own_conversation(cast, agent):
    space = agent.open_space()
    spaces.lose_space(space=agent.row.spaces.get(), why="It died.")
    tasks.cancel_task(actor=None, task=agent.row.tasks.get())
    ok(cast.admin.press(space, "reopen"), 204)
    assert agent.row.spaces.get(state="open").conversation_id == space.conversation
