"""The admin site."""

import re

import pytest
from django.apps import apps
from django.contrib import admin
from django.contrib.admin.utils import quote
from django.contrib.messages.storage.cookie import CookieStorage

from handover.actions.logins import login_checks
from handover.models import (
    AuditEntry,
    CodeSource,
    CredentialAttempt,
    LockedKeys,
    Machine,
    ProfilePart,
    PushDevice,
    QuestionPicture,
    RecoveryKey,
    Replay,
    ReplayPicture,
    RuledRequest,
    Step,
    Submission,
    User,
)
from tests.support.cast import ok, refused
from tests.support.waiting import eventually

pytestmark = [pytest.mark.no_browser, pytest.mark.both_databases]
# The first four hold only bytes, keys and replies. A replay is seen only where that is audited.
PARTS_OF_A_QUESTION = (QuestionPicture, CredentialAttempt, RuledRequest)
NOT_LISTED = (ProfilePart, PushDevice, *PARTS_OF_A_QUESTION, Submission, Replay, ReplayPicture, Step)
NOT_LISTED += (RecoveryKey, LockedKeys, CodeSource)  # These have a page of their own, the last its credential's.


def act(person, model, action, id):
    app = "agents" if model == "token" else "handover"
    return person.submit(f"/admin/{app}/{model}/", action=action, _selected_action=id)


def test_every_model_can_be_searched_by_its_own_team_and_no_other(cast, agent, site):
    cast.admin.submit("/team", do="invite", role="viewer")
    cast.admin.submit("/notifications", do="webhook", url=site.serve(""), format="slack")
    space = cast.open_space(profile="portal")
    space.snapshot()
    ok(space.upload("a.txt", b"a"), 201)
    ok(agent.post(f"/tasks/{space.task['id']}/messages", text="Hello"), 201)
    ok(cast.owner.answer(space.hand_off()))
    eventually(agent.row.tasks.get().tool_calls.exists)
    agent.import_login("portal")
    login_checks.set_check(agent=agent.row, profile=agent.row.profiles.get(), url=site.origin, sign={}, every=None)
    cast.add_credential(site.origin, password="secret")
    cast.trust(site.origin)
    cast.add_rule("POST bank.example")
    cast.owner.guest_link(agent.ask(space.task))
    outsider = cast.outsider
    for model in [*apps.get_app_config("handover").get_models(), apps.get_model("agents.Token")]:
        path = f"/admin/{model._meta.app_label}/{model._meta.model_name}/"
        if model in NOT_LISTED:
            assert cast.admin.page(path).status_code == 404
            continue
        options = admin.site.get_model_admin(model)
        if model is Machine:
            assert cast.admin.page(path).status_code == 403
            continue
        if model is not AuditEntry:  # It has a search of its own.
            listing = cast.admin.page(path).text
            assert options.search_fields and re.search(f'class="field-(team_name|teams|name)">.*{cast.team}', listing)
            assert 'id="changelist-filter"' in listing or model.__name__ == "Team"
        assert cast.admin.page(f"{path}?q=a").status_code == 200
        team = "memberships__team" if model.__name__ == "User" else options.team_field
        row = f"{path}{quote(model.objects.filter(**{team: cast.team.pk}).first().pk)}/change/"
        assert row in cast.admin.page(path).text, model
        assert cast.admin.page(row).status_code == 200
        listing = outsider.page(path).text
        assert row not in listing and cast.owner.name not in listing and cast.team.name not in listing
        assert outsider.page(row).status_code == 302
    assert cast.owner.page("/admin/").status_code == 302


def test_an_admin_cancels_a_task_closes_a_space_and_revokes_an_agent(cast, agent, space):
    task, question = agent.task(), space.hand_off()
    act(cast.outsider, "task", "cancel", task["id"])
    assert agent.status_of(task) == "running"

    act(cast.admin, "task", "cancel", task["id"])
    assert agent.status_of(task) == "cancelled"
    act(cast.admin, "space", "close", space.id)
    assert (space.get()["state"], ok(agent.get(f"/questions/{question['id']}"))["status"]) == ("closed", "cancelled")
    second = cast.add_agent("second")
    act(cast.admin, "token", "revoke", second.row.tokens.get().pk)
    act(cast.admin, "agent", "revoke", agent.row.pk)
    for revoked in (agent, second):
        refused(revoked.get("/tasks"), 401, "unauthenticated")
    done = set(AuditEntry.objects.filter(person=cast.admin.row).values_list("action", flat=True))
    assert done == {"task.cancelled", "space.close", "token.revoked", "agent.revoked"}

    again = [("task", "cancel", task["id"]), ("space", "close", space.id), ("agent", "revoke", agent.row.pk)]
    for each in (*again, ("token", "revoke", second.row.tokens.get().pk)):
        said = CookieStorage(None)._decode(act(cast.admin, *each).cookies["messages"])
        assert list(map(str, said)) == ["Left alone, having ended already: 1."]


def test_a_team_that_is_made_there_has_its_maker_as_admin_and_a_name_of_its_own(cast):
    User.objects.filter(pk=cast.admin.row.pk).update(is_superuser=True)
    refusal = cast.admin.submit("/admin/handover/team/add/", name=f" {cast.team.name.upper()}").text
    assert "That name is taken" in refusal and "one_team_a_name" not in refusal
    assert cast.admin.submit("/admin/handover/team/add/", name=f"Second {cast.team}").status_code == 302
    made = cast.admin.row.memberships.get(team__name=f"Second {cast.team}", role="admin").team
    assert cast.admin.page(f"/network?team={made.pk}").status_code == 200
    assert cast.owner.name not in cast.admin.page(f"/admin/handover/membership/?team={made.pk}").text
    cast.admin.submit(f"/admin/handover/team/{made.pk}/change/", name=f"Third {cast.team}")
    made.refresh_from_db()
    assert made.name == f"Third {cast.team}"


@pytest.mark.parametrize("page", ["change", "delete"])
def test_nobody_edits_the_audit_trail(cast, page):
    cast.admin.row.is_superuser = True
    cast.admin.row.save()
    entry = AuditEntry.objects.filter(team=cast.team).first()
    assert cast.admin.submit(f"/admin/handover/auditentry/{entry.pk}/{page}/", post="yes").status_code == 403


def test_a_team_admin_cannot_make_themselves_a_superuser(cast):
    path = f"/admin/handover/user/{cast.admin.row.pk}/change/"
    assert cast.admin.submit(path, username=cast.admin.name, is_superuser="on").status_code == 403
    assert (
        cast.admin.submit(path.replace("change", "password"), password1="x" * 12, password2="x" * 12).status_code == 403
    )
