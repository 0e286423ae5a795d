import json
import os
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from handover.models import Question, Replay, Step
from tests.apps.applications import PASSWORD, USER
from tests.apps.steps import Steps
from tests.browser.conftest import browser, desk_of  # noqa: F401
from tests.support.cast import Cast, ok
from tests.support.clients.viewer import Remote
from tests.support.replays import record
from tests.support.servers.server import free_port
from tests.support.waiting import eventually

# The applications take turns on one port, so that one server can be allowed to reach them all.
PORT = free_port()


@pytest.fixture
def cast(servers, tables):
    server = servers.with_settings(HANDOVER_ALLOW_PRIVATE=f"127.0.0.1:{PORT}")
    before = len(server.log)
    with Cast(server) as cast:
        yield cast
    assert "Traceback" not in server.log[before:] and server.stores(PASSWORD) == []


@pytest.fixture
def recorded(request, cast):
    record(cast.agent)
    yield
    steps = Step.objects.filter(space__agent=cast.agent.row)
    assert steps.filter(tool="click", mark__isnull=False).exists()
    if report := os.environ.get("REPLAY_SIZES"):  # for bench/tools/replay.py
        size = sum(Replay.objects.filter(task__agent=cast.agent.row).values_list("picture_bytes", flat=True))
        with Path(report).open("a") as file:
            print(request.node.name.split("_")[1], steps.count(), steps.exclude(picture=None).count(), size, file=file)


class Run(Steps):
    """One task of an agent that has no `script` permission, in a space that starts from its saved login."""

    def __init__(self, cast):
        super().__init__(self.as_text)
        self.space = cast.open_space(profile="application")
        self.tool = self.space.tool

    def as_text(self, tool, **args):
        result = self.tool(tool, **args)
        return "\n".join(result["matches"]) if tool == "find" else json.dumps(result)

    def content_of(self, click):
        [download] = json.loads(click)["downloads"]
        return self.space.agent.get(f"/files/{download['id']}/content").content

    def end(self):
        assert self.stale_reads == []
        ok(self.space.post("complete"))


def places_of_fields(space):
    """Where a person would see the page's text fields."""
    with Remote(space.cast.owner, space, paints=False) as eyes:
        eyes.send("fields")
        return [(f["x"] + f["width"] / 2, f["y"] + f["height"] / 2) for f in eyes.until("fields")["fields"]]


@pytest.fixture
def signed_in(cast, desk_of):  # noqa: F811
    """A first run meets the login and hands off, and a person signs in through the viewer."""

    def signed_in(url, *, sign):
        run = Run(cast)
        run.space.visit(url)
        run.tool("wait_for", target="[type=password]")
        question = run.space.hand_off(reason="auth")
        fields = places_of_fields(run.space)[-2:]
        desk = desk_of(cast.owner)
        desk.open(run.space.url, "claims")
        for field, text in zip(fields, [USER, PASSWORD][-len(fields) :], strict=True):
            desk.click(*field)
            desk.keyboard.type(text)
        desk.keyboard.press("Enter")
        eventually(lambda: fields[-1] not in places_of_fields(run.space))
        desk.done()
        assert ok(cast.agent.get(f"/questions/{question['id']}"))["status"] == "done"
        run.tool("wait_for", text=sign)
        return run

    return signed_in


@pytest.fixture
def signs_in_both_ways(cast, desk_of):  # noqa: F811
    """A stored credential signs a new space in, with nobody asked. Then a person signs another one in, sealed."""

    def signs_in_both_ways(url, *, sign, totp=None):
        by_hand, unattended = cast.open_space("by hand"), cast.open_space("unattended")
        for space in (by_hand, unattended):
            space.visit(url)
        key = totp.secret if totp else ""
        credential = cast.add_credential(url, username=USER, password=PASSWORD, authenticator=key)
        question = unattended.sign_in()
        assert question["status"] == "done", Question.objects.get(pk=question["id"]).obstacle
        unattended.tool("wait_for", text=sign)

        credential.delete()
        by_hand.sign_in()
        desk = desk_of(cast.owner)
        desk.open(by_hand.url, "claims")
        expect(desk.viewer).to_contain_text("kept from the agent")
        *names, password = eventually(lambda: places_of_fields(by_hand))[-2:]
        for name in names:
            desk.click(*name)
            desk.keyboard.type(USER)
        desk.click(*password)
        desk.button("Trust this site").click()
        desk.keyboard.type(f"{PASSWORD}\n")
        eventually(lambda: password not in places_of_fields(by_hand))
        if totp:
            desk.click(*eventually(lambda: places_of_fields(by_hand))[0])
            desk.keyboard.type(f"{totp.at(time.time() + totp.interval)}\n")  # The credential has used the one before.
            eventually(lambda: len(places_of_fields(by_hand)) != 1)
        desk.done()
        by_hand.tool("wait_for", text=sign)

    return signs_in_both_ways
