"""Actions that lock several rows take them in one order, or PostgreSQL ends one of them as a deadlock."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from handover.actions.base import lock_conversation
from handover.actions.questions.questions import Ask
from handover.actions.spaces import holding, spaces
from handover.actions.tasks import tasks
from handover.actions.teams import people, teams
from handover.models import Question, Space
from tests.support.waiting import eventually


def in_a_thread(action):
    try:
        return action()
    finally:
        connection.close()


def blocked_queries():
    with connection.cursor() as cursor:
        return cursor.execute("SELECT count(*) FROM pg_locks WHERE NOT granted").fetchone()[0]


@pytest.mark.parametrize("pressed_in", [0, 1])
def test_revoking_an_agent_while_somebody_presses_done(tables, pressed_in):
    """Done has locked its conversation when the revocation begins, and goes on to the agent's row afterwards."""
    person = people.add_person(username=f"order-{pressed_in}", password=None, team=f"order-{pressed_in}", role="admin")
    agent = teams.add_agent(actor=None, team=teams.team_named(f"order-{pressed_in}"), name="agent")
    asked = [
        spaces.hand_off(space=space, ask=Ask("browser_handoff"))[0]
        for name in "ab"
        for task in [tasks.create_task(agent=agent, title=name)]
        for space in [spaces.record_space(id=Space.new_id(), agent=agent, name=name, task=task, profile=None)]
    ]
    question, locked, go_on = asked[pressed_in], threading.Event(), threading.Event()

    def done():
        with transaction.atomic(), lock_conversation(question.conversation_id):
            locked.set()
            go_on.wait(15)
            holding.answer(user=person, task_id=question.task_id, question_id=question.id, action="done")

    with ThreadPoolExecutor() as pool:
        answering = pool.submit(in_a_thread, done)
        assert locked.wait(15)
        revoking = pool.submit(in_a_thread, lambda: teams.revoke_agent(actor=person, agent=agent))
        eventually(blocked_queries)
        go_on.set()
        answering.result(), revoking.result()
    assert Question.objects.get(pk=question.pk).status == "done"
    assert set(agent.tasks.values_list("status", flat=True)) == {"cancelled"}
