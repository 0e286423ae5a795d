"""What time does. The sweep is told the time, so nothing here waits."""

from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from handover import selectors
from handover.actions.questions.questions import Ask
from handover.actions.spaces import holding, spaces
from handover.actions.tasks import tasks
from handover.actions.teams import dispatch, people, teams
from handover.actions.upkeep import housekeeping
from handover.models import Question, Space

pytestmark = pytest.mark.both_databases


@pytest.fixture
def person(db):
    return people.add_person(username="sweep", password=None, team="sweep", role="operator")


@pytest.fixture
def row(person):
    agent = teams.add_agent(actor=None, team=teams.team_named("sweep"), name="agent")
    return spaces.record_space(id=Space.new_id(), agent=agent, name="main", task=None, profile=None)


def after(row, **delay):
    housekeeping.sweep(now=timezone.now() + timedelta(**delay))
    return Space.objects.get(pk=row.pk)


def test_a_holder_who_is_gone_for_15_minutes_is_released_but_the_agent_stays_locked_out(row, person):
    holding.claim(user=person, question=spaces.hand_off(space=row, ask=Ask("browser_handoff"))[0])
    assert after(row, minutes=14).holder == person
    row = after(row, minutes=16)
    assert (row.holder, row.ownership) == (None, "agentDelegatedToUser")


def test_a_holder_who_leaves_the_team_is_released_at_once(row, person):
    holding.take_control(user=person, space=row)
    person.memberships.all().delete()
    assert after(row, seconds=0).holder is None


def test_a_question_that_only_waits_costs_no_sweep(row, person):
    def is_swept(**delay):
        return selectors.may_need_sweeping(timezone.now() + timedelta(**delay))

    # Other tests have left theirs in this database.
    Question.objects.update(ended_at=timezone.now())
    Space.objects.exclude(pk=row.pk).update(state="closed", holder=None, ended_at=timezone.now())
    assert (is_swept(minutes=1), is_swept(hours=1)) == (False, True)
    question, _ = spaces.hand_off(space=row, ask=Ask("browser_handoff"))
    assert (is_swept(minutes=1), is_swept(minutes=61)) == (False, True)
    holding.claim(user=person, question=question)
    assert is_swept(seconds=0)


def test_a_deadline_can_be_extended(row, person):
    spaces.hand_off(space=row, ask=Ask("browser_handoff"))
    dispatch.extend_deadline(user=person, question=row.questions.get())
    assert after(row, minutes=110).ownership == "agentDelegatedToUser"
    after(row, minutes=125)
    assert row.questions.get().status == "expired"


def test_an_abandoned_takeover_goes_to_the_team_and_then_back_to_the_agent(row, person):
    holding.take_control(user=person, space=row)
    assert after(row, minutes=14).holder == person and row.questions.get().expires_at is None
    row = after(row, minutes=45)
    assert (row.state, row.holder, row.questions.get().status) == ("open", None, "pending")
    assert row.questions.get().for_team
    dispatch.expire_overdue(now=timezone.now() + timedelta(minutes=61))
    assert Space.objects.get(pk=row.pk).agent_drives


def test_a_page_that_was_left_for_a_person_waits_a_day(row):
    spaces.complete(space=row, keep=True)
    assert after(row, hours=23).state == "open"
    assert after(row, hours=25).state == "closed"


def test_a_task_made_for_a_space_that_was_lost_does_not_run_for_ever(row):
    other = tasks.create_task(agent=row.agent, title="The agent's own")
    spaces.lose_space(space=row, why="It died.")
    housekeeping.tidy(now=timezone.now() + timedelta(hours=1))
    assert {task.id: task.status for task in row.agent.tasks.all()} == {row.task_id: "failed", other.id: "running"}


def test_worker_messages_are_kept_for_seven_days(row):
    spaces.complete(space=row, keep=False)
    housekeeping.tidy(now=timezone.now() + timedelta(days=6))
    assert row.agent.events.exists()
    housekeeping.tidy(now=timezone.now() + timedelta(days=8))
    assert not row.agent.events.exists()


def test_no_migration_is_missing(db, capsys):
    call_command("makemigrations", check=True, dry_run=True)
    assert "No changes" in capsys.readouterr().out
