"""Having added something, or signed in to it, gives no say over it to somebody who no longer works for the team."""

import pytest
from django.urls import reverse

from agents.oauth import grants
from handover.actions.logins import login_versions
from handover.actions.teams import people
from handover.protocol.logins.entries import Login
from tests.support.sessions import SIGN

pytestmark = pytest.mark.no_browser
LOGIN = Login.from_storage_state({"cookies": [{"name": "sid", "value": "1", "domain": "example.com", "path": "/"}]})


def set_role(cast, person, role):
    cast.admin.submit(f"/team/members/{person.row.memberships.get().pk}", role=role)


@pytest.mark.parametrize(("role", "status"), [("viewer", 403), ("none", 404)])
def test_what_an_operator_added_is_no_longer_theirs_to_change(cast, agent, role, status):
    owner = cast.owner
    for _ in range(2):
        profile = login_versions.import_login(
            user=owner.row, agent=agent.row, name="shop", login=LOGIN, hosts={"example.com"}
        )
    check = profile.checks.create(agent=profile.agent, origin="https://example.com", sign=SIGN)
    credential = cast.add_credential("https://example.com", password="open sesame")
    trusted = cast.team.trusted_origins.create(origin="https://other.example", person=owner.row)
    link = owner.guest_link(agent.ask(agent.task()))
    buttons = ("Forget the login", "Go back to this", "Stop checking", "Stop trusting", "Remove example.com")

    def offered():
        pages = owner.page("/logins").text + owner.page("/credentials").text
        return tuple(button for button in buttons if button in pages)

    assert offered() == buttons
    set_role(cast, owner, role)
    assert offered() == ()
    changes = ("forget", "remove", "go-back", "stop-checking", "remove-site")
    about = {"version": 1, "check": check.id, "site": "example.com"}
    answers = [owner.submit(f"/logins/{profile.id}", change=change, **about) for change in changes]
    answers.append(owner.submit(f"/credentials/{credential.id}", do="remove"))
    answers.append(owner.submit(reverse("distrust", args=[trusted.id])))
    assert [answer.status_code for answer in answers] == [status] * len(answers)
    assert owner.http.get(link).status_code == 404
    assert profile.versions.count() == 2 and cast.team.credentials.exists() and cast.team.trusted_origins.exists()


@pytest.mark.both_databases
def test_an_app_is_connected_only_while_whoever_connected_it_is_an_admin(cast, agent):
    request = {"client": "app", "name": "App", "redirect_uri": "https://app.example/back", "scopes": []}
    leaving = {"operator": cast.owner, "none": cast.teammate, "deactivated": cast.viewer}
    for person in leaving.values():
        set_role(cast, person, "admin")
    codes = [grants.give(user=each.row, agent=agent.row, request=request) for each in (cast.admin, *leaving.values())]
    set_role(cast, cast.owner, "operator")
    set_role(cast, cast.teammate, "none")
    cast.viewer.row.is_active = False
    cast.viewer.row.save()
    people.record_edit(actor=cast.admin.row, person=cast.viewer.row)
    assert [bool(grants.trade(code, grants.Kind.CODE)) for code in codes] == [True, False, False, False]
    assert agent.get("/profiles").status_code == 200
