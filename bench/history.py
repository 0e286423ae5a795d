"""The inbox, a conversation and the audit search, with 10,000 tasks and with 100,000."""

import random
from datetime import timedelta
from typing import Any

from django.core.management import call_command
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from bench.common import median, milliseconds, table, target, targets
from handover.actions import people, spaces, teams
from handover.actions.moves import Ask
from handover.models import AuditEntry, Conversation, Message, Question, Space, Task

SIZES, ROUNDS, BATCH = (10_000, 100_000), 40, 2000
TRAIL = "/admin/handover/auditentry/"


def grow(team: Any, agents: list[Any], persons: list[Any], numbers: range) -> None:
    """Each task has a conversation, two messages, a space, a question and four audit entries. New ones go further back."""
    chance, now, rows = random.Random(numbers.start), timezone.now(), []
    for number in numbers:
        agent, person, site = chance.choice(agents), chance.choice(persons), f"site{chance.randrange(50)}.example"
        at = {"created_at": (then := now - timedelta(minutes=5 * number + 60))}
        talk = Conversation(
            Conversation.new_id(), team=team, agent=agent, title=f"Task {number}", updated_at=then, **at
        )
        task = Task(Task.new_id(), conversation=talk, agent=agent, title=talk.title, status="done", ended_at=then, **at)
        within = {"conversation": talk, "task": task, **at}
        space = Space(Space.new_id(), team=team, agent=agent, name="main", state="closed", ended_at=then, **within)
        question = Question(Question.new_id(), space=space, status="done", site=site, ended_at=then, **within)
        rows += [
            talk,
            task,
            space,
            question,
            *(Message(Message.new_id(), position=n, text="Hello", **within) for n in (1, 2)),
        ]
        for action, actor in [
            ("space.opened", None),
            ("space.hand_off", None),
            ("space.take_control", person),
            ("space.done", person),
        ]:
            about = {"team": team, "about_agent": agent, "site": site, "space": space}
            rows.append(AuditEntry(action=action, person=actor, agent=None if actor else agent, **about, **within))
    with transaction.atomic():
        for model in (Conversation, Task, Space, Question, Message, AuditEntry):
            model.objects.bulk_create(row for row in rows if type(row) is model)


def run() -> None:
    call_command("migrate", verbosity=0)
    persons = [people.add_person(username=f"p{n}", password=None, team="history", role="admin") for n in range(8)]
    team, client = teams.team_named("history"), Client(headers={"host": "localhost"})
    agents = [teams.add_agent(actor=None, team=team, name=f"agent{n}") for n in range(10)]
    client.force_login(persons[0])
    for agent in agents[:5]:
        space = spaces.record_space(id=Space.new_id(), agent=agent, name="live", task=None, profile=None)
        spaces.hand_off(space=space, ask=Ask(Question.Kind.HAND_OFF, "Please sign in"))
    week_ago = (timezone.now() - timedelta(days=7)).strftime("%Y-%m-%dT%H:%M")
    paths = {
        "Inbox": "/",
        "Conversation": space.get_absolute_url(),
        "Audit trail": TRAIL,
        "by site": f"{TRAIL}?site=site7.example",
        "by person": f"{TRAIL}?person=p3",
        "by agent": f"{TRAIL}?agent=agent4",
        "by time": f"{TRAIL}?until={week_ago}",
        "by site and person": f"{TRAIL}?site=site7.example&person=p3",
    }
    figures: dict[str, list[Any]] = {name: [] for name in paths}
    for before, size in zip((0, *SIZES), SIZES, strict=False):
        for start in range(before, size, BATCH):
            grow(team, agents, persons, range(start, start + BATCH))
        for name, path in paths.items():
            with CaptureQueriesContext(connection) as queries:
                assert client.get(path).status_code == 200
            figures[name] += [
                len(queries),
                median([milliseconds(lambda path=path: client.get(path)) for _ in range(ROUNDS)]),
            ]
    head = ["Page", "Queries, 10,000", "ms", "Queries, 100,000", "ms"]
    table("Pages as the history grows", head, [[name, *row] for name, row in figures.items()])
    targets(*(target(f"{name}, tenfold / usual", row[3] / row[1], 1.5) for name, row in figures.items()))
