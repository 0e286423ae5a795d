"""A server on a small disk of its own: what is bulky stops short of the reserve, and everything else goes on."""

import contextlib
import os
import shutil
from pathlib import Path

import pytest

from tests.support.cast import Caller, Space, ok, refused
from tests.support.servers.server import MANAGE, Server
from tests.support.waiting import becomes, eventually

MIB = 1 << 20
DISK, RESERVE = 300 * MIB, 30 * MIB
NEARLY_FULL = "disk is nearly full"


@contextlib.contextmanager
def serving(data, site, *, temporary, size):
    """A server with an agent in each of two teams. `temporary` is a disk of that size, which is seen as its `disk`."""
    settings = {"HANDOVER_DATA_DIR": data, "DATABASE_URL": "", "HANDOVER_ALLOW_PRIVATE": site.allow_private}
    settings["HANDOVER_HOST_GRACE"] = 2  # Stopping bwrap kills the web process outright.
    mount = ["bwrap", "--dev-bind", "/", "/", "--die-with-parent", "--size", str(size), "--tmpfs", str(temporary)]
    add = '"$0" "$1" addagent scout --allow desktop --replay --team'
    first = f'{add} Acme && {add} Other && exec "$0" "$@"'
    server = Server(program=[*mount, "sh", "-c", first, *MANAGE], TMPDIR=temporary, **settings)
    try:
        server.disk = Path(f"/proc/{server.descendants()[0].pid}/root{temporary}")
        server.agents = [Caller(server, {"Authorization": f"Bearer {token}"}) for token in server.log.split()[:2]]
        yield server
    finally:
        server.stop()


@pytest.fixture(scope="module")
def small(tmp_path_factory, running_site):
    with serving(data := tmp_path_factory.mktemp("small"), running_site, temporary=data, size=DISK) as server:
        yield server


def free(server):
    return shutil.disk_usage(server.disk).free


@contextlib.contextmanager
def leaving(server, size):
    """Something else takes all of the disk but that much."""
    with (ballast := server.disk / "ballast").open("wb") as file:
        os.posix_fallocate(file.fileno(), 0, free(server) - size)
    try:
        yield
    finally:
        ballast.unlink()


def open_space(agent, name, **fields):
    return Space(agent, ok(agent.post("/spaces", name=name, **fields), 201))


def attachment(site, size, **headers):
    headers = {"Content_Disposition": "attachment; filename=a.bin", "Cache_Control": "no-store"} | headers
    return site.serve(os.urandom(size), Content_Type="application/octet-stream", **headers)


def download(space, url):
    """What the agent is told of it in the end."""
    told = space.visit(url)["downloads"][-1]
    while told["state"] == "in_progress":
        told = eventually(lambda: space.tool("wait_for", time=0.1).get("downloads"))[-1]
    return told


def bytes_in_large_files(folder):
    """Two names of one file count once."""
    sizes = {}
    for place, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(FileNotFoundError):
                found = Path(place, name).lstat()
                sizes[found.st_ino] = found.st_size
    return sum(size for size in sizes.values() if size >= 10 * MIB)


def test_a_file_is_on_the_disk_once(small, site):
    space = open_space(small.agents[0], "once")
    assert download(space, attachment(site, 10 * MIB))["state"] == "done"
    ok(space.upload("b.bin", bytes(10 * MIB)), 201)
    becomes(lambda: bytes_in_large_files(small.disk), 20 * MIB)
    space.visit(site.page("<input type=file webkitdirectory onchange='tell(`size`, files[0].size + files[1].size)'>"))
    space.tool("file_upload", target="input", paths=["a.bin", "b.bin"])
    site.expect("size", 20 * MIB)
    assert bytes_in_large_files(small.disk) == 20 * MIB
    ok(space.post("complete"))
    assert small.agents[0].get(f"/files/{space.files()[1]['id']}/content").content == bytes(10 * MIB)


def test_downloads_stop_short_of_the_reserve_and_the_space_can_be_closed(small, site):
    greedy, other = small.agents
    space = open_space(greedy, "greedy", profile="shop")
    space.visit(site.page("Signed in", Set_Cookie="session=kept; Max-Age=9999"))
    with leaving(small, RESERVE + 25 * MIB):
        for url in (attachment(site, 30 * MIB), attachment(site, 30 * MIB, Content_Length=None)):
            assert NEARLY_FULL in download(space, url)["error"]
        eventually(lambda: free(small) > RESERVE + 15 * MIB)
        url = attachment(site, 3 * MIB)
        while (told := download(space, url))["state"] == "done":
            pass
        assert NEARLY_FULL in told["error"] and space.files()
        eventually(lambda: free(small) > RESERVE)
        ok(other.post("/tasks", title="Something else"), 201)
        ok(space.post("complete"))
    assert ok(greedy.get("/profiles/shop"))["sites"]


def test_inside_the_reserve_nothing_bulky_is_taken_and_the_rest_goes_on(small, site):
    agent = small.agents[1]
    space = open_space(agent, "desk", kind="desktop", profile="shop")
    with leaving(small, RESERVE - 5 * MIB):
        for size in (10, 2 * MIB):
            assert NEARLY_FULL in refused(response := space.upload("a.bin", bytes(size)), 503, "storage_full")["detail"]
            assert response.headers["retry-after"]
        assert NEARLY_FULL in download(space, attachment(site, 10))["error"]
        becomes(lambda: list(small.disk.glob("spaces/*/downloads/*")), [])
        space.visit(site.page("Signed in", Set_Cookie="session=kept; Max-Age=9999"))
        assert NEARLY_FULL in space.failure("pdf_save")["detail"]
        space.tool("exec", command="echo kept > late.txt")
        assert space.files() == []
        eventually(lambda: ok(agent.get("/profiles/shop"))["sites"])
        eventually(lambda: len(ok(agent.get(f"/tasks/{space.task['id']}/steps"))["results"]) >= 3)
        assert not list(small.disk.glob(f"files/replays/{space.task['id']}/*"))
    becomes(lambda: [file["name"] for file in space.files()], ["late.txt"])
    with leaving(small, RESERVE - 5 * MIB):
        ok(space.post("complete"))


def test_a_space_that_writes_into_the_reserve_by_itself_is_stopped_and_an_idle_one_is_not(small):
    writing, idle = open_space(small.agents[1], "writing", kind="desktop"), open_space(small.agents[0], "idle")
    with leaving(small, RESERVE - 2 * MIB):
        # It leaves a little, so that a busy machine's late look does not make this a test of a full disk.
        slowly = "for n in $(seq 24); do head -c 1M /dev/zero >> .large; sleep 0.2; done; sleep 60"
        assert (
            "disk was nearly full" in refused(writing.post("tools/exec", command=slowly), 409, "space_lost")["detail"]
        )
        eventually(lambda: free(small) > RESERVE - 5 * MIB)
        assert idle.get()["state"] == "open"
        ok(idle.post("complete"))


def test_a_file_that_the_temporary_folder_has_no_room_for_is_refused_and_the_host_stays_linked(tmp_path, site):
    (temporary := tmp_path / "tmp").mkdir()
    with serving(tmp_path, site, temporary=temporary, size=5 * MIB) as server:
        space = open_space(server.agents[0], "main")
        assert NEARLY_FULL in download(space, attachment(site, 8 * MIB))["error"]
        assert download(space, attachment(site, MIB))["state"] == "done"
        assert "cannot be reached" not in server.log
