"""Desktop spaces, and commands in their sandbox."""

import base64
import hashlib
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.support.cast import ok, refused
from tests.support.clients.viewer import Remote
from tests.support.pictures import as_rgb
from tests.support.waiting import becomes, eventually

TERMINAL = {"x": 1000, "y": 300}


def run(space, command, **options):
    return space.tool("exec", command=command, **options)


def output(space, command):
    return run(space, command)["stdout"]


def listed(space):
    return {file["path"] or file["name"]: file for file in space.files()}


def sleepers(seconds):
    return [process for process in psutil.process_iter(["cmdline"]) if process.info["cmdline"] == ["sleep", seconds]]


def test_a_desktop_needs_the_permission_and_its_tools_need_a_desktop(cast, agent):
    refused(agent.post("/spaces", name="a", kind="desktop"), 403, "forbidden")
    allowed = cast.add_agent("allowed", "desktop")
    browser = allowed.open_space(task=allowed.task()["id"])
    assert "kind" in refused(browser.post("tools/exec", command="true"), 400, "invalid")["detail"]
    refused(allowed.post("/spaces", name="main", kind="desktop"), 409, "name_conflict")


@pytest.mark.parametrize("runtime", ["headless"])
def test_where_no_box_runs_there_is_no_desktop(runtime, cast):
    problem = refused(cast.add_agent("allowed", "desktop").post("/spaces", name="a", kind="desktop"), 400, "invalid")
    assert "because HANDOVER_RUNTIME is headless" in problem["detail"]


def test_the_tools_drive_the_terminal_and_the_browser(desktop, site):
    text = "Grüße €, 你好 абвгдежзиклмнопрстуфхцчшщ <&|>"
    desktop.tool("desktop_click", coordinate=[1000, 300])
    desktop.tool("desktop_type", text="junk")
    desktop.tool("desktop_key", keys=["CTRL", "U"])
    desktop.tool("desktop_type", text=f"echo '{text}' > typed.txt")
    desktop.tool("desktop_key", key="Return")
    becomes(lambda: output(desktop, "cat typed.txt"), f"{text}\n")

    telling = "onscroll = () => tell('scrolled'); ondblclick = () => tell('double')"
    slider = "<input id=r type=range value=0 style='position:fixed;inset:0;width:100%;height:100%;opacity:0'>"
    desktop.visit(site.page(f"<body style='background:red;height:5000px'>{slider}<script>{telling}</script>"))
    picture = desktop.tool("desktop_screenshot")
    assert (picture["width"], picture["height"]) == (1280, 720)
    becomes(lambda: tuple(as_rgb(base64.b64decode(desktop.tool("desktop_screenshot")["data"]))[400, 300]), (255, 0, 0))
    desktop.tool("desktop_drag", startX=20, startY=400, endX=778, endY=400)
    site.expect("r", "100")
    desktop.tool("desktop_click", x=300, y=400, count=2)
    site.expect("double")
    desktop.tool("desktop_scroll", x=300, y=400, scroll_direction="down")
    site.expect("scrolled")
    desktop.tool("desktop_key", key="ctrl+t")
    eventually(lambda: len(desktop.tool("tabs")["tabs"]) == 2)
    desktop.tool("desktop_key", key="ctrl+1")
    eventually(lambda: desktop.tool("tabs")["tabs"][0]["active"])
    desktop.tool("resize", width=600, height=400)
    refused(desktop.post("tools/desktop_click", x=1280, y=1), 400, "invalid")
    refused(desktop.post("tools/desktop_key", key="hyper+x"), 400, "invalid")


def test_a_command_sees_only_its_workspace(desktop, server):
    (marker := server.folder / "marker.txt").write_text("of the server")
    [own] = server.folder.glob("spaces/*/workspace")
    (other := server.folder / "spaces/other/workspace").mkdir(parents=True)
    (other / "marker.txt").write_text("of another space")
    try:
        for path in (marker, other / "marker.txt", own, __file__, "/space/profile", "/space/run", "/tmp/.X11-unix"):
            assert run(desktop, f"ls {path}")["exit_code"] == 2, path
    finally:
        shutil.rmtree(other.parent)
    environment = output(desktop, "env; cat /proc/[0-9]*/environ /proc/[0-9]*/comm")
    assert not [word for word in ("HANDOVER", "DISPLAY", "chromium") if word in environment]
    assert run(desktop, "touch /usr/x || touch /x || touch /dev/x || unshare -U true")["exit_code"] == 1
    assert run(desktop, "pwd; echo oops >&2; exit 3") == {"exit_code": 3, "stdout": "/workspace\n", "stderr": "oops\n"}


def test_a_command_reaches_the_network_only_through_the_proxy(desktop, site):
    allowed, unlisted = site.serve("Hello", site.other), site.serve("Private", site.unlisted)
    assert output(desktop, f"curl -s {allowed}") == "Hello"
    assert "private address" in output(desktop, f"curl -s {unlisted}")
    assert run(desktop, f"curl -s --noproxy '*' {allowed}")["exit_code"] == 7
    assert (len(site.requests_to(allowed)), site.requests_to(unlisted)) == (1, [])


def test_the_workspace_is_joined_to_the_files_api_but_no_link_is_followed(desktop, tmp_path):
    (outside := tmp_path / "outside.txt").write_text("of the server")
    run(desktop, f"ln -s {outside} link.txt; ln -s {tmp_path} folder; mkfifo pipe; ln -s {outside} März.txt")
    ok(desktop.upload("März.txt", b"given"), 201)
    run(desktop, "mkdir out; tr a-z A-Z < März.txt > out/upper.txt; touch .hidden")
    files = listed(desktop)
    assert not files.keys() & {"link.txt", "folder/outside.txt", "pipe", ".hidden"}
    assert desktop.agent.get(f"/files/{files['out/upper.txt']['id']}/content").content == b"GIVEN"
    assert outside.read_text() == "of the server"
    run(desktop, "echo again > out/upper.txt")
    assert [file["sha256"] for file in desktop.files() if file["name"] == "upper.txt"] == [
        hashlib.sha256(b"again\n").hexdigest()
    ]
    run(desktop, f"rm -r out; ln -s {tmp_path} out")
    assert not [path for path in listed(desktop) if path.startswith("out")]


@pytest.mark.parametrize(
    ("limit", "command"),
    [
        ("output", "yes"),
        ("timeout", "setsid sleep 777 & trap '' TERM; sleep 777"),
        ("memory", "tail /dev/zero"),
        ("processes", "for n in $(seq 200); do sleep 777 & done; wait"),
        ("disk", "fallocate -l 600M .a; fallocate -l 600M .b; sleep 777"),
    ],
)
def test_a_command_that_passes_a_limit_is_stopped(desktop, limit, command):
    result = run(desktop, command, timeout=0.5 if limit == "timeout" else 40)
    assert (result["stopped"], result["exit_code"]) == (limit, 137) and result["problem"]
    assert len(result["stdout"]) <= 256 * 1024
    becomes(lambda: sleepers("777"), [])
    assert output(desktop, "sleep 0.7; rm -f .a .b; echo fine") == "fine\n"


def test_a_command_signals_only_itself_and_leaves_nothing_running(desktop):
    assert run(desktop, "trap '' TERM; kill 0; sleep 4321 & exit 3")["exit_code"] == 3
    assert sleepers("4321") == []


def test_quick_commands_cannot_fill_the_disk_bit_by_bit(desktop):
    run(desktop, "fallocate -l 1100M .a")
    result = run(desktop, "fallocate -l 1100M .b")
    assert result["exit_code"] and "workspace is full" in result["problem"]
    assert output(desktop, "stat -c %s .b; rm .a .b") == "0\n"
    assert output(desktop, "echo room > .a; cat .a; rm .a") == "room\n"


def test_a_hold_pauses_a_command_and_its_time(desktop, server):
    [workspace] = server.folder.glob("spaces/*/workspace")
    ticks = workspace / ".ticks"
    command = "(while sleep 0.02; do echo >> .ticks; done) & until [ -e go ]; do sleep 0.02; done; cat go"
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run, desktop, command, timeout=3)
        eventually(ticks.exists)
        question = ok(desktop.post("box-help", instruction="Please"))["question"]
        before = ticks.stat().st_size
        refused(desktop.post("tools/exec", command="true"), 423, "user_in_control")
        with Remote(desktop.cast.owner, desktop) as person:
            person.click(**TERMINAL)
            person.type("echo from the person > go\n")
        eventually((workspace / "go").exists)
        time.sleep(3)
        assert (ticks.stat().st_size, running.done()) == (before, False)
        ok(desktop.cast.owner.answer(question))
        assert running.result() == {"exit_code": 0, "stdout": "from the person\n", "stderr": ""}


def test_a_profile_keeps_the_workspace_and_a_cancel_ends_a_command(cast):
    agent = cast.add_agent("allowed", "desktop")
    first = agent.open_space(kind="desktop", profile="work")
    run(first, "mkdir -p a/b/c/d; echo 'echo kept' > a/b/c/d/run; chmod +x a/b/c/d/run")
    ok(first.post("complete"))
    ok(agent.open_space(profile="work").post("complete"))
    second = agent.open_space(kind="desktop", profile="work")
    assert output(second, "a/b/c/d/run") == "kept\n"
    with ThreadPoolExecutor() as pool:
        running = pool.submit(second.post, "tools/exec", command="echo last > last.txt; sleep 778")
        eventually(lambda: sleepers("778"))
        ok(cast.admin.answer(second.hand_off(), "cancel"))
        assert refused(running.result(), 409, "space_closed")["outcome"] == "unknown"
    becomes(lambda: sleepers("778"), [])
    assert "last.txt" in listed(second)
