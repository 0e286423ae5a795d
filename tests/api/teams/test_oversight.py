"""Afterwards, an admin can tell who did what."""

import csv
import io
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from handover.actions.upkeep import retention
from handover.models import AuditEntry, Conversation, File, Question, Space
from tests.support.cast import ok
from tests.support.clients.viewer import Remote
from tests.support.waiting import eventually

pytestmark = [pytest.mark.no_browser, pytest.mark.both_databases]

TRAIL = "/admin/handover/auditentry/"


def exported(person, path, /, **query):
    return ok(person.http.get(person.server.url + path, params=query | {"export": "json"}))


@pytest.mark.needs_browser
def test_the_trail_is_searched_by_site_person_agent_and_time(cast, agent, space, site):
    space.visit(site.page("One") + "?code=secret")
    other = cast.open_space(agent=cast.add_agent("Second"))
    other.visit(site.page("Two", site.other))
    eventually(lambda: len(exported(cast.admin, TRAIL, site="127.0.0.1")) == 1)
    between = timezone.now()
    question = space.hand_off()
    with Remote(cast.viewer, space):
        ok(cast.owner.answer(question))

    def actions(**query):
        return [(row["actor"], row["action"]) for row in exported(cast.admin, TRAIL, **query)]

    story = [(cast.owner.name, "space.done"), (cast.viewer.name, "space.watched"), ("agent", "space.hand_off")]
    assert actions(site=" HTTP://LocalHost:1/path ") == [*story, ("agent", "page.visited")]
    assert actions(person=f" {cast.owner.name.upper()}") == story[:1]
    assert actions(agent="AGENT", since=between.isoformat()) == story
    assert {row["agent"] for row in exported(cast.admin, TRAIL, agent="second", until=between.isoformat())} == {
        "Second"
    }
    assert actions(person=cast.outsider.name) == [] and "secret" not in str(exported(cast.admin, TRAIL))
    assert "Enter a valid date" in cast.admin.page(f"{TRAIL}?since=yesterday").text
    assert "1 done." in cast.admin.page("/admin/").text


def test_the_trail_pages_without_gaps_when_times_are_equal(cast):
    now = timezone.now()
    AuditEntry.objects.bulk_create(
        AuditEntry(team=cast.team, action="x", site="a.example", created_at=now) for _ in range(150)
    )
    everything = [row["id"] for row in exported(cast.admin, TRAIL, site="a.example")]
    assert f"after={everything[99]}" in cast.admin.page(f"{TRAIL}?site=a.example").text
    assert [row["id"] for row in exported(cast.admin, TRAIL, site="a.example", after=everything[99])] == everything[
        100:
    ]


def test_what_an_agent_writes_stays_text_in_pages_and_spreadsheets(cast, agent):
    space = agent.open_space("=1+1", task=agent.task(title='@SUM(A1)\n"<b>')["id"])
    ok(space.upload("=HYPERLINK(1)<b>.txt", b"a"), 201)
    space.hand_off(instruction="-2+3<b>")
    timeline = f"/admin/timeline/{space.id}/"
    for path in ("/", "/spaces", "/admin/", TRAIL, timeline, "/admin/control/"):
        text = cast.admin.page(path).text
        assert "<b>" not in text and "=1+1" in text, path
    for path in (TRAIL, timeline, "/admin/control/"):
        rows = list(csv.DictReader(io.StringIO(cast.admin.page(f"{path}?export=csv").content.decode("utf-8-sig"))))
        assert "'=1+1" in [row["space"] for row in rows]
        assert not [cell for row in rows for cell in row.values() if cell.startswith(("=", "+", "-", "@"))]
    assert exported(cast.admin, timeline)[-1]["task"] == '@SUM(A1)\n"<b>'


def test_the_overview_says_where_time_went_and_which_site_is_worth_a_credential(cast, space, clock):
    def hand_off(site, reason, *, waits, works):
        Space.objects.filter(pk=space.id).update(site=site)
        question = space.hand_off(reason=reason)
        for _ in range(2):  # The person leaves once, and comes back.
            clock.advance(waits / 2)
            ok(cast.owner.claim(question))
            clock.advance(works / 2)
            cast.owner.press(space, "release")
        ok(cast.owner.answer(question))
        return Question.objects.filter(pk=question["id"])

    cast.add_credential("stored.example", password="secret")
    for site in ("bank.example", "stored.example") * 3:
        hand_off(site, "auth", waits=120, works=60)
    hand_off("=shop.example", "captcha", waits=0, works=600)
    hand_off("stored.example", "auth", waits=0, works=0).update(kind="sign_in", answered_by=None, held_for=timedelta())
    hand_off("old.example", "auth", waits=0, works=0).update(created_at=timezone.now() - timedelta(days=40))
    Space.objects.filter(pk=space.id).update(site="")

    header, *rows = csv.reader(io.StringIO(cast.admin.page("/admin/time/").content.decode("utf-8-sig")))
    assert header[2:5] == ["hand_offs", "seconds_waiting", "seconds_in_control"]
    assert sorted([*row[:3], round(int(row[3]) / 60), round(int(row[4]) / 60), *row[5:]] for row in rows) == [
        ["'=shop.example", "captcha", "1", 0, 10, "0", "false"],
        ["bank.example", "auth", "3", 6, 3, "0", "true"],
        ["stored.example", "auth", "3", 6, 3, "1", "false"],
    ]
    page = cast.admin.page("/admin/").text
    assert "bank.example: people were asked to sign in 3 times" in page and "stored.example: people" not in page
    earlier = (timezone.now() - timedelta(days=60)).date()
    assert "old.example" not in page and "old.example" in cast.admin.page(f"/admin/?since={earlier}").text
    assert "before the first day" in cast.admin.page(f"/admin/?until={earlier}").text
    assert "bank.example" not in cast.outsider.page("/admin/time/").text


def test_an_export_with_no_rows_has_its_header(cast):
    for path, first in ((f"{TRAIL}?site=none.example&", "id,time,"), ("/admin/control/?", "space,space_id,")):
        [header] = cast.admin.page(f"{path}export=csv").content.decode("utf-8-sig").splitlines()
        assert header.startswith(first)


def test_retention_forgets_old_finished_conversations_and_their_files(cast, agent, space):
    stored = File.objects.get(pk=ok(space.upload("a.txt", b"a"), 201)["id"]).content.name
    ok(cast.owner.answer(space.hand_off()))
    ok(agent.post(f"/tasks/{space.task['id']}/finish", status="done", result="Here"))
    live, recent, long_ago = agent.task(), agent.task(), timezone.now() - timedelta(days=400)
    ok(agent.post(f"/tasks/{recent['id']}/finish", status="done"))
    Conversation.objects.filter(pk__in=[space.conversation, live["conversation"]]).update(updated_at=long_ago)
    retention.forget_before(cutoff=long_ago + timedelta(days=1))
    assert set(cast.team.conversations.values_list("pk", flat=True)) == {live["conversation"], recent["conversation"]}
    assert not AuditEntry.objects.filter(space=space.id).exists() and not default_storage.exists(stored)
