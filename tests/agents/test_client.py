"""The Python client."""

import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import handover_client as hc
import pytest

from handover.protocol.tools import TOOLS
from tests.support.cast import ok
from tests.support.servers.relay import Relay
from tests.support.servers.server import ROOT
from tests.support.sites.sign_ins import SignInSite
from tests.support.waiting import eventually


@pytest.fixture
def client(agent, monkeypatch):
    monkeypatch.setenv("HANDOVER_URL", f" {agent.server.url}/ ")
    monkeypatch.setenv("HANDOVER_TOKEN", f"{agent.token}\n")
    with hc.Client() as client:
        yield client


@pytest.fixture
def pool():
    with ThreadPoolExecutor() as pool:
        yield pool


def test_every_tool_is_a_method():
    assert [name for name in TOOLS if not callable(getattr(hc.Space, name, None))] == []


def test_the_client_brings_no_django_and_no_package_called_agents():
    check = "import sys, handover_client; print({'django', 'agents', 'handover', 'pydantic_ai'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", check], cwd=ROOT / "client", text=True) == "set()\n"


def test_a_type_checker_sees_results_in_one_client_and_coroutines_in_the_other(tmp_path):
    (tmp_path / "use.py").write_text(
        "from typing import Any, assert_type\n"
        "from handover_client import *\n"
        "space = assert_type(Client().spaces.use_or_create('a'), Space[Sync])\n"
        "assert_type(space.hand_off('Sign in').wait(), dict[str, Any])\n"
        "assert_type(space.cdp_url, str)\n"
        "async def main() -> None:\n"
        "    space = assert_type(await AsyncClient().spaces.use_or_create('a'), Space[Async])\n"
        "    assert_type(await space.cdp_url, str)\n"
        "space.click(7)\n"
    )
    command = [
        sys.executable,
        "-m",
        "mypy",
        "--config-file=",
        f"--cache-dir={tmp_path}",
        "--follow-imports=silent",
        tmp_path / "use.py",
    ]
    lines = subprocess.run(command, cwd=ROOT / "client", capture_output=True, text=True).stdout.splitlines()
    assert len(lines) == 2 and "use.py:9: error: Argument 1" in lines[0], lines


def test_a_missing_token_or_a_bad_address_is_named(monkeypatch):
    with pytest.raises(hc.HandoverError, match="HANDOVER_TOKEN"):
        hc.Client()
    with pytest.raises(hc.HandoverError, match="HANDOVER_URL"):
        hc.Client("example.com", "token")


@pytest.mark.no_browser
def test_calls_take_a_name_or_an_id_or_act_on_the_current_space(client, cast, site):
    with pytest.raises(hc.HandoverError, match="no current space"):
        client.spaces.has_control()
    first, second = client.spaces.use_or_create("März #1?"), client.spaces.use_or_create("second")
    assert [space.id for space in client.spaces.list()] == [second.id, first.id]
    question = client.spaces.hand_off("März #1?", instruction="Look").question
    assert [client.spaces.has_control(each) for each in (None, "März #1?", first.id)] == [True, False, False]
    with pytest.raises(hc.UserControlError) as refusal:
        first.snapshot()
    assert refusal.value.problem["question"]["id"] == question["id"]
    with pytest.raises(hc.WaitTimeoutError):
        client.spaces.wait_for_agent_control(first.id, timeout=0.1)
    ok(cast.owner.answer(question))
    assert client.spaces.wait_for_agent_control(first.id)["agent_has_control"]

    assert client.spaces.complete(keep=True) == {"done": True}
    with pytest.raises(hc.UserControlError):
        second.hand_off("Look").wait()
    client.spaces.take_over()
    file = second.upload("a.txt", b"text")
    assert (second.files()[0]["id"], second.download(file["id"])) == (file["id"], b"text")
    client.spaces.complete()
    with pytest.raises(hc.SpaceEndedError):
        client.spaces.wait_for_agent_control()


@pytest.mark.no_browser
def test_each_ending_has_its_own_error(client, cast):
    space = client.spaces.use_or_create()
    with pytest.raises(hc.HandOffExpiredError):
        space.hand_off(timeout=0.1).wait()
    withdrawn = space.hand_off()
    space.take_over()
    with pytest.raises(hc.HandOffWithdrawnError):
        withdrawn.wait()
    cancelled = space.hand_off()
    ok(cast.owner.answer(cancelled.question, "cancel"))
    with pytest.raises(hc.HandOffCancelledError, match="Stop working"):
        cancelled.wait()


def test_the_async_client_waits_without_blocking_its_loop(shared_space, used_space, pool):
    async def work():
        async with hc.AsyncClient(used_space.agent.server.url, used_space.agent.token) as client:
            space = await client.spaces.use_or_create(used_space.id)
            hand_off = await space.hand_off("Look")
            waiting = asyncio.create_task(hand_off.wait())
            assert not await space.has_control()
            ok(used_space.cast.owner.answer(hand_off.question))
            return (await waiting)["status"], (await space.evaluate("() => 1 + 1"))["result"]

    assert pool.submit(asyncio.run, work()).result() == ("done", 2)


def test_a_request_whose_answer_is_lost_takes_effect_once(cast, agent, server, pool):
    with Relay(server.port) as link, hc.Client(link.url, agent.token) as client:
        link.swallows = True
        creating = pool.submit(client.tasks.create, "Only once")
        eventually(agent.row.tasks.exists)
        link.swallows = False
        link.cut()
        assert creating.result().id == agent.row.tasks.get().id


@pytest.mark.no_browser
def test_a_wait_survives_a_cut_and_a_restart(cast, agent, server, servers, pool):
    with Relay(server.port) as link, hc.Client(link.url, agent.token) as client:
        space = client.spaces.use_or_create()
        hand_off = space.hand_off()
        waiting = pool.submit(hand_off.wait)
        link.cut()
        ok(cast.owner.answer(hand_off.question))
        assert waiting.result()["status"] == "done"

        waiting = pool.submit(space.hand_off().wait)
        server.kill()
        servers.restart()
        with pytest.raises(hc.HandOffInterruptedError):
            waiting.result()


def test_the_loop_fails_a_task_without_showing_the_error_and_takes_the_next(client, cast, agent):
    for text in ("first", "second"):
        cast.owner.submit("/conversations", agent=agent.row.id, text=text)

    def handle(task):
        if task.title == "first":
            raise ValueError("an internal detail")
        return "All done"

    client.tasks.work(handle, limit=2)
    endings = [
        (task.status, task.messages.order_by("position").last().text) for task in agent.row.tasks.order_by("created_at")
    ]
    assert endings == [("failed", "The agent ran into an error."), ("done", "All done")]


def test_the_loop_ends_a_task_whose_child_was_cancelled(client, cast, agent):
    cast.owner.submit("/conversations", agent=agent.row.id, text="root")

    def handle(task):
        child = client.tasks.create("child", parent=task.id)
        child.finish(status="cancelled")
        child.say("Too late")

    client.tasks.work(handle, limit=1)
    assert agent.row.tasks.get(title="root").status == "cancelled"


def test_sign_in_uses_a_stored_credential(client, cast, site):
    login = SignInSite(site)
    cast.add_credential(site.origin, name="portal", password=login.password)
    assert [(each["name"], each["status"]) for each in client.credentials()] == [("portal", "ready")]
    (space := client.spaces.use_or_create("main")).navigate(login.after)
    assert space.sign_in().wait()["status"] == "done"
    assert "Welcome" in space.snapshot()["snapshot"]


@pytest.mark.no_browser
def test_asking_for_a_reply(cast, server):
    with hc.Client(server.url, cast.add_agent("host", "guests").token) as client:
        task = client.tasks.create("Pay")
        choice, spare = task.ask("choice", "Which?", choices=["A", "B"], multiple=True), task.ask("text", "Why?")
        ok(cast.owner.reply(choice.data, ["B"]))
        assert client.questions.get(choice.id).wait()["answer"] == {"value": ["B"], "comment": ""}
        assert "/guest/" in spare.guest_link()
        assert "/guest/" in client.spaces.use_or_create("main").hand_off("Please help").guest_link()
        spare.withdraw()
        with pytest.raises(hc.HandOffWithdrawnError):
            spare.wait()
