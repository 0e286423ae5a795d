"""The inbox, a conversation and the audit search, with 10,000 tasks and with 100,000."""

import random
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from bench.support.common import median, milliseconds, table, target, targets
from handover.actions.spaces import spaces
from handover.actions.teams import people, teams
from handover.actions.transitions import Ask
from handover.models import AuditEntry, Conversation, Message, Question, Space, Task

SIZES, ROUNDS, TURNS, BATCH = (10_000, 100_000), 40, 8, 2000
SITES = 16  # Few enough that a search by site and person fills its page at both sizes.
TRAIL = "/admin/handover/auditentry/"


def grow(team: Any, agents: list[Any], persons: list[Any], numbers: range) -> None:
    """Each task has a conversation, two messages, a space, a question and four audit entries. New ones go further back."""
    chance, now, rows = random.Random(numbers.start), timezone.now(), []
    for number in numbers:
        agent, person, site = chance.choice(agents), chance.choice(persons), f"site{chance.randrange(SITES)}.example"
        if agent is agents[-1]:  # It keeps to one site and one person, so some searches for it find nothing.
            person, site = persons[0], "site0.example"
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


def compare(load: Callable[[], Any], databases: list[Path]) -> list[float]:
    """The queries and the median time on each database. They take turns, so that both meet the same machine."""
    queries, times = {}, {database: [] for database in databases}
    for database in databases * TURNS:
        connection.close()
        connection.settings_dict["NAME"] = database
        load()
        with CaptureQueriesContext(connection) as captured:
            assert load().status_code == 200
        queries[database] = len(captured)
        times[database] += [milliseconds(load) for _ in range(ROUNDS // TURNS)]
    return [figure for database in databases for figure in (queries[database], median(times[database]))]


def run() -> None:
    call_command("migrate", verbosity=0)
    persons = [people.add_person(username=f"p{n}", password=None, team="history", role="admin") for n in range(8)]
    team, client = teams.team_named("history"), Client(headers={"host": "localhost"})
    agents = [teams.add_agent(actor=None, team=team, name=f"agent{n}") for n in range(11)]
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
        "by site and agent, finding nothing": f"{TRAIL}?site=site7.example&agent=agent10",
        "by person and agent, finding nothing": f"{TRAIL}?person=p3&agent=agent10",
    }
    copies = [settings.DATA_DIR / f"{size}.sqlite3" for size in SIZES]
    for before, size, copy in zip((0, *SIZES), SIZES, copies, strict=False):
        for start in range(before, size, BATCH):
            grow(team, agents, persons, range(start, start + BATCH))
        connection.cursor().execute("VACUUM INTO %s", [str(copy)])
    figures = {name: compare(lambda path=path: client.get(path), copies) for name, path in paths.items()}
    head = ["Page", "Queries, 10,000", "ms", "Queries, 100,000", "ms"]
    table("Pages as the history grows", head, [[name, *row] for name, row in figures.items()])
    targets(*(target(f"{name}, tenfold / usual", row[3] / row[1], 1.5) for name, row in figures.items()))
