"""The web process dies or is replaced, and the pages stay."""

import json
from concurrent.futures import ThreadPoolExecutor

import handover_client as hc
import psutil
import pytest
from playwright.sync_api import expect

from handover.actions.spaces import spaces
from handover.models import Space
from tests.support.cast import ok
from tests.support.servers.server import alive, handover
from tests.support.sites.bank import Bank
from tests.support.waiting import becomes, eventually

FORM = "<input id=note autofocus style='position:fixed;left:0;top:0;width:400px;height:100px'>"


def test_a_person_and_an_agent_carry_on_through_a_crash_and_a_restart(cast, agent, server, servers, site, desk_of):
    space, desk = cast.open_space(), desk_of(cast.owner)
    space.visit(site.page(FORM))
    with hc.Client(server.url, agent.token) as client, ThreadPoolExecutor() as pool:
        hand_off = client.spaces.get(space.id).hand_off("Please fill this in")
        waiting = pool.submit(hand_off.wait, timeout=120)
        ok(cast.owner.claim(hand_off.question))
        desk.open(space.url)
        desk.click(50, 50)
        desk.keyboard.type("half")
        site.expect("note", "half")

        server.kill_web_process()
        expect(desk.viewer.locator(".cover")).to_be_visible()
        server = servers.restart()
        desk.ready()
        desk.keyboard.type(" a")
        site.expect("note", "half a")

        assert handover("restart").stdout == "The server has restarted.\n"
        assert server.running and server.log.count("is running at") == 2
        desk.ready()
        desk.keyboard.type(" form")
        site.expect("note", "half a form")
        assert (space.get()["holder"], space.control()["question"]["id"]) == (cast.owner.name, hand_off.id)
        desk.done()
        assert waiting.result()["status"] == "done"
    assert "half a form" in space.snapshot() and "Traceback" not in server.log


def test_a_paused_request_waits_through_a_crash_and_goes_once(cast, server, servers, site):
    cast.add_rule((bank := Bank(site)).rule)
    bank.open(space := cast.open_space())
    question = space.tool("click", target="#form")["approval"]
    server.kill_web_process()
    servers.restart()
    assert bank.received() == []
    ok(cast.owner.reply(question, True))
    becomes(lambda: len(bank.received()), 1)


def test_with_nobody_back_nothing_is_left_after_the_grace(server, space, clock):
    processes, host = server.descendants(), server.host
    with pytest.raises(psutil.TimeoutExpired):
        clock.advance(61)  # The grace does not run while a web process is there.
        server.kill_web_process()
        host.wait(1.5)
    clock.advance(61)
    becomes(lambda: alive(processes), [])
    assert list((server.folder / "spaces").iterdir()) == []


@pytest.mark.no_browser
def test_a_host_that_dies_is_replaced_and_its_spaces_are_reported(cast, agent, server, space):
    question = space.hand_off()
    server.host.kill()
    assert agent.question(question, wait=30)["status"] == "interrupted"
    assert cast.open_space("another").get()["state"] == "open"


@pytest.mark.no_browser
@pytest.mark.parametrize("change", ["protocol", "settings"])
def test_a_host_that_does_not_fit_is_replaced_in_plain_words(change, server, servers, space):
    old = server.host
    server.kill_web_process()
    if change == "protocol":
        (lock := server.folder / "host.lock").write_text(json.dumps(json.loads(lock.read_text()) | {"protocol": 99}))
    server = servers.restart(**{"HANDOVER_MAX_SPACES": 9} if change == "settings" else {})
    assert {"protocol": "The host speaks protocol 99", "settings": "settings for browsers"}[change] in server.log
    assert space.get()["state"] == "lost" and eventually(lambda: not alive([old]))


@pytest.mark.no_browser
def test_a_restart_with_no_open_space_replaces_the_host_too(cast, server):
    for space in Space.objects.filter(state="open"):  # Those that other tests share.
        spaces.lose_space(space=space, why="A test needs none.")
    old = server.host
    assert handover("restart").returncode == 0
    assert server.host != old and cast.open_space().get()["state"] == "open"


def test_restart_says_so_if_no_server_is_running(tmp_path):
    result = handover("restart", HANDOVER_DATA_DIR=tmp_path)
    assert result.returncode == 1 and "No server that can restart is running" in result.stderr
