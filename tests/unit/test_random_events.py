"""Random sequences of everything that agents, people and time can do, through the real actions."""

import contextlib
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from handover.actions.questions.questions import Ask
from handover.actions.spaces import holding, spaces
from handover.actions.tasks import tasks, transcript
from handover.actions.teams import people, teams
from handover.actions.upkeep import housekeeping
from handover.models import Question, Space, Task
from handover.protocol.errors import Problem

pytestmark = pytest.mark.both_databases


class World:
    def __init__(self, force):
        self.people = [
            people.add_person(username=f"random-{role}-{number}", password=None, team="random", role=role)
            for number, role in enumerate(["operator", "operator", "admin", "viewer"])
        ]
        team = teams.team_named("random")
        self.agent = teams.add_agent(actor=None, team=team, name="agent", permissions=["force"] if force else [])
        root = tasks.create_task(agent=self.agent, title="root")
        child = tasks.create_task(agent=self.agent, title="child", parent=root, owner=self.people[0])
        self.spaces = [
            spaces.record_space(id=Space.new_id(), agent=self.agent, name=f"s{number}", task=task, profile=None)
            for number, task in enumerate([root, child, child, None])
        ]

    def answer(self, space, user, action):
        if question := space.questions.order_by("created_at").last():
            holding.answer(user=user, task_id=question.task_id, question_id=question.id, action=action)

    def facts(self):
        mine = {"space__agent": self.agent}
        return (
            {row["id"]: row for row in Space.objects.filter(agent=self.agent).values()},
            {row["id"]: row for row in Question.objects.filter(**mine).values()},
            {task.id: (task.status, task.messages.count(), task.questions.count()) for task in self.agent.tasks.all()},
        )


def later(**delay):
    return lambda world, space, user: housekeeping.sweep(now=timezone.now() + timedelta(**delay))


EVENTS = {
    "hand_off": lambda w, s, u: spaces.hand_off(
        space=s, ask=Ask("browser_handoff", "Help", timeout=timedelta(minutes=5))
    ),
    "take_control": lambda w, s, u: holding.take_control(user=u, space=s),
    "done": lambda w, s, u: w.answer(s, u, "done"),
    "take_over": lambda w, s, u: spaces.take_over(space=s),
    "release": lambda w, s, u: holding.release(user=u, space=s),
    "keep": lambda w, s, u: spaces.complete(space=s, keep=True),
    "give": lambda w, s, u: holding.give_to_agent(user=u, space=s),
    "message": lambda w, s, u: transcript.post_agent_message(task=s.task, text="Hello"),
    "ten_minutes": later(minutes=10),
    "cancel": lambda w, s, u: w.answer(s, u, "cancel"),
    "stop": lambda w, s, u: tasks.stop_task(user=u, task=s.task),
    "complete": lambda w, s, u: spaces.complete(space=s, keep=False),
    "close": lambda w, s, u: holding.close_own_space(user=u, space=s),
    "finish": lambda w, s, u: tasks.finish_task(task=s.task, status="done", result="Result"),
    "die": lambda w, s, u: spaces.lose_space(space=s, why="It died."),
    "an_hour": later(hours=1),
}
# The first few keep a space alive, so drawing them more often makes for longer stories.
names = st.sampled_from(list(EVENTS)[:3] * 4 + list(EVENTS)[3:9] * 2 + list(EVENTS)[9:])


def check(before, after):
    (old_spaces, old_questions, old_tasks), (new_spaces, new_questions, new_tasks) = before, after
    pending = [question for question in new_questions.values() if question["status"] == "pending"]
    for id, space in new_spaces.items():
        old, is_open = old_spaces[id], space["state"] == "open"
        asking = [question for question in pending if question["space_id"] == id]
        assert len(asking) == (is_open and space["ownership"] == "agentDelegatedToUser")
        assert space["holder_id"] is None or (is_open and space["ownership"] != "agent")
        assert old["holder_id"] is None or space["holder_id"] in (None, old["holder_id"])
        if any(space[field] != old[field] for field in ("ownership", "holder_id", "state")):
            assert space["epoch"] > old["epoch"]
        assert old["state"] == "open" or space == old
        if is_open and space["ownership"] != "user":
            assert new_tasks[space["task_id"]][0] in Task.LIVE
    for id, question in old_questions.items():
        assert question["status"] == "pending" or new_questions[id] == question
    for id, task in new_tasks.items():
        assert (task[0] == "waiting") == any(question["task_id"] == id for question in pending)
        if id in old_tasks and old_tasks[id][0] not in Task.LIVE:
            assert task == old_tasks[id]


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.booleans(), st.lists(st.tuples(names, st.integers(0, 3), st.integers(0, 3)), min_size=15, max_size=30))
def test_never_two_drivers_never_two_questions_and_nothing_after_a_task_ends(tables, force, script):
    with transaction.atomic():
        world = World(force)
        before = world.facts()
        for name, space, person in script:
            with contextlib.suppress(Problem):
                EVENTS[name](world, Space.objects.get(pk=world.spaces[space].pk), world.people[person])
                before, old = world.facts(), before
                check(old, before)
            assert world.facts() == before, "a refusal changed something"
        transaction.set_rollback(True)
