"""Opening spaces, and the life of their browsers."""

import contextlib
import functools
import os
import re
import shutil
import signal
import time
import zoneinfo
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from handover.host.runtimes import chromium
from tests.support.cast import Cast, ok, refused
from tests.support.clients.viewer import Remote
from tests.support.servers.server import alive
from tests.support.waiting import becomes, eventually


@pytest.mark.both_databases
@pytest.mark.no_browser
def test_a_name_finds_the_open_space_and_then_the_newest(agent, site):
    with ThreadPoolExecutor() as pool:
        both = list(pool.map(lambda _: agent.post("/spaces", name="shop"), range(2)))
    assert sorted(response.status_code for response in both) == [200, 201]
    space = both[0].json()
    assert space == both[1].json() == ok(agent.get("/spaces/shop"))
    assert (
        space.items()
        >= {"name": "shop", "kind": "browser", "state": "open", "ownership": "agent", "holder": None}.items()
    )
    for different in ({"task": agent.task()["id"]}, {"profile": "other"}):
        refused(agent.post("/spaces", name="shop", **different), 409, "name_conflict")

    ok(agent.post("/spaces/shop/complete"))
    assert ok(agent.get("/spaces/shop"))["state"] == "closed"
    assert agent.status_of({"id": space["task"]}) == "done"
    assert agent.open_space("shop").id == ok(agent.get("/spaces/shop"))["id"] != space["id"]


def test_a_browser_looks_ordinary(runtime, used_space, site):
    used_space.visit(site.page("<button onclick='tell(`trusted`, event.isTrusted)'>Go</button>"))
    assert used_space.value("[innerWidth, innerHeight, navigator.webdriver]") == [1280, 720, False]
    assert "Headless" not in used_space.value("navigator.userAgent + JSON.stringify(navigator.userAgentData)")
    language, zone = used_space.value("[navigator.language, Intl.DateTimeFormat().resolvedOptions().timeZone]")
    assert re.fullmatch(r"[a-z]{2,3}(-[A-Z]{2})?", language) and zoneinfo.ZoneInfo(zone)
    used_space.tool("click", target="button")
    site.expect("trusted")


def test_a_browser_has_no_debugging_port_and_none_of_the_servers_environment(runtime, server, used_space):
    assert server.browsers()
    for browser in server.browsers():
        assert not [connection for connection in browser.net_connections("tcp") if connection.status == "LISTEN"]
        assert b"HANDOVER_" not in Path(f"/proc/{browser.pid}/environ").read_bytes()


@pytest.mark.parametrize("runtime", ["box"])
def test_a_box_sees_none_of_the_servers_files_and_has_no_network_of_its_own(runtime, server, used_space):
    assert server.browsers()
    for browser in server.browsers():
        inside = Path(f"/proc/{browser.pid}/root")
        assert (inside / "usr").exists()
        for path in (server.folder, Path(__file__), Path("/etc/passwd")):
            assert not (inside / path.relative_to("/")).exists()
        interfaces = Path(f"/proc/{browser.pid}/net/route").read_text().splitlines()[1:]
        assert interfaces == []


def test_spaces_share_no_cookie_or_tab(runtime, cast, site):
    first, second = cast.open_space("first"), cast.open_space("second", agent=cast.add_agent("other"))
    first.visit(site.page("Hello", Set_Cookie="who=first"))
    first.tool("tabs", action="new", url=(url := site.page("Again")))
    second.visit(url)
    assert [request.headers.get("Cookie") for request in site.requests_to(url)] == ["who=first", None]
    assert len(second.tool("tabs")["tabs"]) == 1


def test_a_space_outlives_the_process_that_drives_it(server, used_space, site):
    used_space.visit(site.page("<input id=f type=password><input id=g>"))
    used_space.tool("type", target="#f", text="a-password")
    used_space.tool("type", target="#g", text="still here")
    [driver] = server.running_with("run-driver")
    driver.kill()
    snapshot = ok(eventually(lambda: (reply := used_space.post("tools/snapshot")).is_success and reply))["snapshot"]
    assert "still here" in snapshot and "a-password" not in snapshot


def test_a_page_that_closes_the_last_tab_leaves_a_blank_one(runtime, used_space, site):
    used_space.visit(site.page("<button onclick='window.open(`/x`).close(); window.close()'>Close</button>"))
    ok(used_space.cast.owner.answer(used_space.hand_off()))  # With no history, a page may close its own tab.
    used_space.tool("click", target="button")
    becomes(lambda: [tab["url"] for tab in used_space.tool("tabs")["tabs"]], ["about:blank"])
    used_space.visit(site.page("Back again"))
    assert used_space.value("[innerWidth, innerHeight]") == [1280, 720]


@pytest.mark.server_settings(HANDOVER_MAX_SPACES=2, HANDOVER_IDLE_TIMEOUT=20)
@pytest.mark.both_databases
def test_the_cap_and_idle_clean_up(cast, agent, server, site, clock):
    asking = cast.open_space("asking")
    asking.visit(site.page("<input id=note>"))
    asking.tool("type", target="#note", text="half a form")
    question = asking.hand_off()
    other = Cast(server).agent
    idle = other.open_space("idle")
    over = agent.post("/spaces", name="one too many")
    refused(over, 503, "at_capacity")
    assert over.headers["retry-after"]
    assert len(ok(agent.get("/tasks"))["results"]) == 1

    clock.advance(21)
    becomes(lambda: idle.get()["state"], "closed")
    assert "Nobody used it" in refused(idle.post("tools/snapshot"), 409, "space_closed")["detail"]
    assert (asking.get()["state"], other.status_of(idle.task)) == ("open", "failed")
    becomes(lambda: len(list((server.folder / "spaces").iterdir())), 2)  # The one that is asking, and the spare.
    ok(other.open_space("one more").post("complete"))
    ok(cast.owner.answer(question))
    assert "half a form" in agent.space("asking").snapshot()


def test_a_killed_server_and_host_leave_no_process_and_report_the_loss(runtime, cast, servers, server, space):
    question = space.hand_off()
    ok(cast.owner.claim(question))
    processes, folders = server.descendants(), list((server.folder / "spaces").iterdir())
    server.kill()
    becomes(lambda: alive(processes), [])

    servers.restart()
    assert not any(folder.exists() for folder in folders)
    assert (space.get()["state"], space.control()["question"]["status"]) == ("lost", "interrupted")
    refused(cast.owner.answer(question), 409, "question_closed")
    assert "was lost. The server stopped." in cast.owner.page(f"/conversations/{space.conversation}").text


def catch_a_new_sandbox(server, start):
    """Call `start`, and stop the first process of the next sandbox while it is still setting itself up."""

    def children(pid):
        return set(Path(f"/proc/{pid}/task/{pid}/children").read_text().split())

    host = server.host.pid
    known, deadline = children(host), time.monotonic() + 60
    start()
    while time.monotonic() < deadline:
        for outer in children(host) - known:
            with contextlib.suppress(OSError):
                for inner in children(outer):
                    if Path(f"/proc/{inner}/comm").read_text() == "bwrap\n":
                        os.kill(int(inner), signal.SIGSTOP)
                        return psutil.Process(int(inner))
    pytest.fail("No sandbox began")


def in_session(leader):
    for process in psutil.process_iter():
        with contextlib.suppress(OSError):
            if os.getsid(process.pid) == leader:
                yield process


@pytest.mark.parametrize("runtime", ["box"])
@pytest.mark.parametrize("sandbox", ["browser", "command"])
def test_a_server_killed_while_a_sandbox_starts_leaves_no_process(runtime, server, sandbox):
    with Cast(server, permissions=["desktop"]) as cast, ThreadPoolExecutor() as pool:
        if sandbox == "command":
            work = functools.partial(cast.open_space(kind="desktop").post, "tools/exec", command="sleep 600")
        else:
            work = functools.partial(cast.agent.post, "/spaces", name="main", kind="desktop")
        first = catch_a_new_sandbox(server, lambda: pool.submit(work))
        try:
            processes = [first, first.parent(), *in_session(first.ppid())]
            server.kill()
            becomes(lambda: alive(processes), [])  # The kernel ends the rest with the first.
        finally:
            with contextlib.suppress(psutil.NoSuchProcess):
                first.kill()


def test_a_server_that_is_asked_to_stop_does_so_cleanly(cast, server, space):
    space.hand_off()
    with Remote(cast.owner, space), cast.agent.socket("/ws/agent"):
        processes = server.descendants()
        assert server.stop() == 0
    becomes(lambda: alive(processes), [])
    assert list((server.folder / "spaces").iterdir()) == []
    assert space.agent.row.spaces.get().questions.get().status == "interrupted"


def test_where_no_box_can_run_the_server_says_why_and_runs_headless(servers, tables, tmp_path):
    # Like a Chromium from a snap: a launcher that needs files which no box has.
    (tmp_path / "bin").mkdir()
    (tmp_path / "real").symlink_to(shutil.which(chromium.find()))
    launcher = tmp_path / "bin/chromium"
    launcher.write_text(f'#!/bin/sh\n# /snap/bin/chromium\nexec {tmp_path}/real "$@"\n')
    launcher.chmod(0o755)
    log = servers.with_settings(HANDOVER_CHROMIUM=launcher).log
    assert "Spaces run headless" in log and "This Chromium is a snap" in log


@pytest.mark.server_settings(HANDOVER_MAX_SPARES=5, HANDOVER_MAX_SPACES=4)
def test_spares_follow_the_largest_crowd_of_the_last_day_and_give_way_to_spaces(server, cast, agent, clock):
    def open_three(word):
        with ThreadPoolExecutor() as pool:
            return list(pool.map(agent.open_space, [f"{word}-{number}" for number in range(3)]))

    def browsers_become(count):
        clock.advance(10)
        becomes(lambda: len(server.browsers()), count, seconds=30)

    spaces = open_three("first")
    browsers_become(3 + 2)
    for space in spaces:
        ok(space.post("complete"))
    browsers_become(3)
    waiting = server.browsers()
    spaces = open_three("second")
    assert server.browsers()[:3] == waiting
    for space in spaces:
        ok(space.post("complete"))
    assert not alive(waiting)
    browsers_become(3)
    clock.advance(26 * 3600)
    browsers_become(1)
