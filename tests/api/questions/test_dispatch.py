"""Whom a question is for, and how it moves through a team."""

from datetime import datetime, timedelta

import pytest
from websockets.exceptions import ConnectionClosed

from handover.actions.base import lock_task
from handover.actions.questions import questions
from handover.actions.questions.questions import Ask
from handover.models import AuditEntry
from tests.support.cast import next_of, ok, refused
from tests.support.clients.viewer import Remote
from tests.support.waiting import becomes, eventually

pytestmark = [pytest.mark.no_browser, pytest.mark.both_databases]


def state_of(space):
    return space.control()["question"]


def test_a_question_that_nobody_claims_in_time_goes_to_the_team(cast, space, mailbox, clock):
    owner, teammate = cast.owner.with_email(), cast.teammate.with_email()
    cast.admin.submit("/team", do="escalate", minutes="0.5")
    question = space.hand_off()
    refused(teammate.claim(question), 403, "forbidden")
    clock.advance(31)
    assert mailbox.next_to(teammate.email)["Subject"].startswith("Still unanswered")
    assert state_of(space)["for_team"] and len(mailbox.to(owner.email)) == 1
    ok(teammate.claim(question))
    refused(owner.claim(question), 409, "already_claimed")


def test_a_question_is_passed_on_released_and_extended(cast, space):
    owner, teammate, question = cast.owner, cast.teammate.with_email(), space.hand_off()
    reassign = f"/questions/{question['id']}/reassign"
    assert teammate.submit(reassign, to=teammate.name).status_code == 403
    for nobody in (cast.viewer.name, cast.outsider.name):
        assert owner.submit(reassign, to=nobody).status_code == 400
    ok(owner.claim(question))
    ok(owner.submit(reassign, to=f"  {teammate.email.upper()} "), 204)
    assert (space.get()["holder"], state_of(space)["assignee"]) == (None, teammate.name)
    refused(owner.claim(question), 403, "forbidden")
    ok(teammate.submit(f"/questions/{question['id']}/extend"), 204)
    assert state_of(space)["expires_at"] > question["expires_at"]
    ok(teammate.submit(reassign, to=""), 204)
    ok(owner.claim(question))
    ok(cast.admin.press(space, "release"), 204)
    assert space.get()["holder"] is None


def test_names_in_another_case_find_the_same_person(cast, agent):
    from handover.actions.teams import people
    from handover.protocol.errors import Problem

    name = f"Émile-{cast.team.pk}"
    people.add_person(username=name, password=None, team=cast.team.name.upper(), role="operator")
    for written in (name.lower(), f" @{name.upper()}\u00a0", name.replace("É", "E\u0301")):
        assert agent.task(owner=written)["owner"] == name
    with pytest.raises(Problem, match="taken"):
        people.add_person(username=name.lower(), password=None, team=cast.team.name, role="operator")


def test_removing_a_person_closes_their_sockets_and_returns_their_question(cast, space):
    owner, question = cast.owner, space.hand_off()
    ok(owner.claim(question))
    with Remote(owner, space) as view, owner.socket(f"/ws/conversations/{space.conversation}") as page:
        cast.admin.submit(f"/team/members/{owner.row.memberships.get().pk}", role="none")
        for socket in (view.socket, page):
            with pytest.raises(ConnectionClosed) as closed:
                next_of(socket, "never")
            assert closed.value.rcvd.code == 4404
    assert space.get()["holder"] is None and not space.get()["agent_has_control"]
    refused(owner.answer(question), 404, "not_found")
    ok(cast.teammate.answer(question))
    ok(cast.teammate.claim(space.hand_off()))
    assert AuditEntry.objects.filter(person=owner.row, action="space.take_control").exists()


@pytest.mark.needs_browser
def test_a_person_signs_in_ahead_of_time_and_gives_the_space_to_an_agent(cast, agent, site):
    login = site.page("<input id=f autofocus onchange='document.cookie = `who=` + value'>")
    form = {"do": "open", "url": f" {login} ", "name": "portal", "agent": agent.row.id, "profile": "portal"}
    cast.viewer.submit("/spaces", **form)
    assert not agent.row.spaces.exists()
    assert cast.owner.submit("/spaces", **form).status_code == 302
    assert "already has an open space" in cast.owner.submit("/spaces", **form).text
    space = agent.space("portal")
    assert (space.get()["ownership"], space.get()["holder"]) == ("user", cast.owner.name)
    refused(space.post("tools/snapshot"), 423, "user_in_control")
    refused(space.post("take-over"), 423, "user_in_control")
    site.loaded(login)
    with Remote(cast.owner, space) as person:
        person.type("ahead-of-time", "")
    assert cast.teammate.press(space, "give").status_code == 403
    ok(cast.owner.press(space, "give"), 204)

    assert "ahead-of-time" not in space.snapshot()
    assert agent.status_of({"id": space.get()["task"]}) == "running"
    agent.open_space("later", profile="portal").visit(again := site.page("Again"))
    assert site.requests_to(again)[0].headers["Cookie"] == "who=ahead-of-time"


@pytest.mark.needs_browser
def test_the_inbox_sorts_questions_by_whose_they_are(cast, space, site):
    space.visit(site.page("Sign in"))
    eventually(lambda: space.agent.row.spaces.get().site)
    with cast.owner.socket("/ws/inbox") as mine, cast.teammate.socket("/ws/inbox") as theirs:

        def shows(socket, text):
            return next_of(socket, "view", lambda view: text in view["html"].get("waiting", ""))["html"]["waiting"]

        question = space.hand_off(reason="auth")
        assert "agent · localhost · auth" in shows(mine, "Waiting for you")
        assert "Claim" not in shows(theirs, "Waiting for a teammate")
        ok(cast.owner.claim(question))
        shows(theirs, f"{cast.owner.name} is on it")
    becomes(lambda: f"{cast.owner.name} is driving" in cast.viewer.page("/spaces").text, True)
    assert space.id not in cast.outsider.page("/spaces").text


def test_conversations_are_found_by_their_words(cast, agent):
    wanted, other = agent.task(title="Renew the domain"), agent.task(title="Order paper")
    ok(agent.post(f"/tasks/{wanted['id']}/messages", text="It costs 100% more"), 201)
    for query, found in {
        "DOMAIN": True,
        " renew  costs ": True,
        "100%": True,
        "renew paper": False,
        "_": False,
    }.items():
        listed = cast.viewer.http.get(cast.server.url, params={"q": query}).text.partition('id="conversations"')[2]
        assert (wanted["conversation"] in listed, other["conversation"] in listed) == (found, False), query


@pytest.mark.parametrize("how", ["release", "reassign"])
def test_time_in_a_hold_does_not_count_against_the_deadline(cast, space, mailbox, clock, how):
    teammate, question = cast.teammate.with_email(), space.hand_off(timeout=30)
    witness = cast.open_space("witness")
    ok(cast.owner.claim(question))
    clock.advance(40)
    paths = {"release": f"/spaces/{space.id}/release", "reassign": f"/questions/{question['id']}/reassign"}
    ok(cast.owner.submit(paths[how], to=teammate.name), 204)
    # Once a later question has expired, the sweep has certainly looked at this one too.
    assert ok(cast.agent.get(f"/questions/{witness.hand_off(timeout=0.1)['id']}", wait=20))["status"] == "expired"
    assert state_of(space)["status"] == "pending"
    moved = datetime.fromisoformat(state_of(space)["expires_at"]) - datetime.fromisoformat(question["expires_at"])
    assert moved >= timedelta(seconds=40)
    if how == "reassign":
        assert mailbox.next_to(teammate.email)["Subject"].startswith("Passed on")
    clock.advance(31)
    becomes(lambda: state_of(space)["status"], "expired")


def test_a_question_with_no_space_is_listed_passed_on_escalated_and_expired(cast, agent, mailbox, clock):
    owner, teammate = cast.owner.with_email(), cast.teammate.with_email()
    task = agent.row.tasks.get(pk=agent.task(owner=owner.name)["id"])
    with lock_task(task) as task:
        id = questions.create(task, Ask("browser_handoff", "Which invoice?", timeout=timedelta(seconds=40))).id

    def question():
        return ok(agent.get(f"/questions/{id}"))

    assert (question()["space"], agent.status_of({"id": task.id})) == (None, "waiting")
    assert "Which invoice?" in owner.page("/").text
    assert owner.page(f"/conversations/{task.conversation_id}").status_code == 200
    ok(owner.submit(f"/questions/{id}/reassign", to=teammate.name), 204)
    assert (question()["assignee"], question()["for_team"]) == (teammate.name, False)
    assert question()["url"] in mailbox.next_to(teammate.email).get_content()
    clock.advance(21)
    eventually(lambda: question()["for_team"])
    clock.advance(20)
    becomes(lambda: question()["status"], "expired")
    assert agent.status_of({"id": task.id}) == "running"
