"""One space cannot take the machine's memory or disk.

The limits here are small, and every page and program stops by itself at about twice as much.
"""

import secrets
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from django.core.exceptions import ImproperlyConfigured
from websockets.exceptions import ConnectionClosed

from egosite import environment
from tests.api.logins.test_profiles import STORE, portal, saved  # noqa: F401
from tests.api.spaces.test_desktop import TERMINAL
from tests.support.cast import Cast, ok, refused
from tests.support.clients.viewer import Remote
from tests.support.servers.server import alive
from tests.support.waiting import becomes, eventually

pytestmark = pytest.mark.server_settings(HANDOVER_SPACE_MEMORY="600 MiB", HANDOVER_SPACE_DISK="256m")
MEMORY, DISK = "its limit of 600 MiB of memory", "its limit of 256 MiB of disk"

# Each of these takes one more piece of memory or disk, and may be awaited.
ARRAY = "kept.push(new Uint8Array(20 << 20).fill(1))"
BLOB = "kept.push(new Blob([new Uint8Array(20 << 20).fill(1)])) && await kept.at(-1).slice(0, 1).text()"
FILE = """const file = await (await navigator.storage.getDirectory()).getFileHandle(n, {create: true});
const writer = await file.createWritable(); await writer.write(new Uint8Array(8 << 20).fill(1)); await writer.close()"""

RECORD = """const noise = Array.from({length: 128}, () => crypto.getRandomValues(new Uint8Array(65536)));
await store("readwrite").then((s) => new Promise((done) => s.put(noise, n).transaction.oncomplete = done))"""


def taking(piece):
    return f"""globalThis.kept = []; globalThis.take = async () => {{
        for (let n = 0; n < 60; n++) {{ {piece}; await new Promise((go) => setTimeout(go, 20)) }} }};"""


def greedy(site, piece, origin=None, **headers):
    """A page that begins at a key."""
    return site.page(f"<script>{taking(piece)} onkeydown = take</script>", origin, **headers)


def story(space):
    return space.cast.owner.page(f"/conversations/{space.conversation}").text


def problem(space, tool, **args):
    reply = space.post(f"tools/{tool}", **args).json()
    return reply.get("problem") or reply.get("detail", "")


@pytest.fixture
def cast(server, site):
    with Cast(server, permissions=["script", "desktop"]) as cast:
        cast.trust(site.origin)
        yield cast


def test_the_page_that_takes_the_memory_is_stopped_and_the_space_goes_on(runtime, cast, space, site):
    space.visit(site.page("<input id=kept value=Unharmed>", site.other))
    space.tool("tabs", action="new")
    space.visit(url := greedy(site, ARRAY))
    ok(cast.owner.claim(question := space.hand_off()))
    with Remote(cast.owner, space, paints=False) as person:
        person.press("a")
        assert MEMORY in person.until("page", lambda page: page["needs_reload"])["problem"]
    ok(cast.owner.answer(question))
    assert MEMORY in (told := space.failure("snapshot")["detail"]) and url in told
    eventually(lambda: MEMORY in story(space))
    assert "problem" not in space.visit(site.page("Modest"))

    # No tab crashes with a frame that has a process of its own, and the agent is told all the same.
    frame = site.page(f"<script>{taking(ARRAY)} onmessage = take</script>")
    space.visit(site.page(f"<iframe src={frame}></iframe>", site.other))
    space.value("frames[0].postMessage('', '*')")
    eventually(lambda: MEMORY in problem(space, "tabs"), seconds=60)
    space.tool("tabs", action="select", index=0)
    assert space.value("kept.value") == "Unharmed"


def test_ordinary_browsing_does_not_fill_the_disk_with_its_cache(space, site):
    picture = site.serve(secrets.token_bytes(3_000_000), Content_Type="image/png", Cache_Control="max-age=3600")
    load = f"for (let n = 0; n < 110; n++) await (await fetch('{picture}?' + n)).arrayBuffer()"
    space.visit(site.page(f"<script type=module>{load}; tell('loaded')</script>"))
    eventually(lambda: site.last("loaded"), seconds=90)
    assert space.get()["state"] == "open"


@pytest.mark.parametrize(("runtime", "piece"), [("box", FILE), ("headless", RECORD)], ids=["box", "headless"])
def test_a_space_that_fills_its_disk_is_stopped_and_its_login_is_whole(runtime, piece, cast, portal, site):  # noqa: F811
    space = saved(cast, portal, "ada")
    renew = """localStorage.who = "new";
        store("readwrite").then((s) => s.put("new", "who").transaction.oncomplete = take)"""
    page = site.page(
        f"<script>{STORE} {taking(piece)} onkeydown = () => {{ {renew} }}</script>", Set_Cookie="session=new"
    )
    space.visit(page)
    with Remote(cast.owner, space, paints=False) as watcher:
        space.post("tools/press_key", key="a")
        becomes(lambda: space.get()["state"], "lost", seconds=60)
        with pytest.raises(ConnectionClosed, match=DISK):
            watcher.until("the end")
    assert DISK in space.get()["end_reason"] and DISK in story(space)
    assert DISK in refused(space.post("tools/snapshot"), 409, "space_lost")["detail"]
    cast.server.next_browser()
    *rest, in_database = portal.login(cast.open_space(profile="portal"))
    assert rest == ["new", "ada", "new"]
    # A database that has itself grown too large to save stays as it was last saved.
    assert in_database == "new" or (piece == RECORD and in_database == "ada")


def test_a_sealed_browser_that_stores_too_much_is_replaced(cast, space, site):
    space.visit(greedy(site, BLOB))
    ok(cast.owner.claim(question := space.hand_off(sealed=True)))
    with Remote(cast.owner, space, paints=False) as person:
        becomes(lambda: len(site.heard("ready")), 2)
        person.press("a")
        person.until("notice", lambda notice: MEMORY in notice["text"])
    eventually(lambda: MEMORY in story(space))
    assert cast.agent.question(question)["status"] == "pending" and space.get()["state"] == "open"


def test_a_check_whose_page_is_stopped_cannot_tell_and_holds_nothing_against_the_login(cast, site, clock):
    cast.agent.import_login("shop")
    # The check looks on for 15 seconds while a request is open. This one's connection closes with the page.
    stopped = threading.Event()
    unanswered = site.route(lambda request: (request.rfile.read(1), stopped.set()))
    url = site.page(f"<script>{taking(ARRAY)} fetch('{unanswered}'); onload = take</script>")
    with ThreadPoolExecutor() as pool:
        checking = pool.submit(cast.agent.post, "/profiles/shop/check", url=url, signed_in={"text": "Your invoices"})
        assert stopped.wait(60)
        clock.advance(15)
        shown = ok(checking.result())
    assert shown["status"] != "needs_sign_in" and MEMORY in shown["checks"][0]["failure"]


def type_in_terminal(desktop, command):
    desktop.tool("desktop_click", **TERMINAL)
    desktop.post("tools/desktop_type", text=f"{command}\n")


@pytest.mark.box
def test_a_desktops_programs_and_commands_and_scratch_folders_count_as_its_memory(cast):
    desktop = cast.open_space(kind="desktop")
    hold = "tail <(head -c 900M /dev/zero; sleep 20) >/dev/null"
    result = desktop.tool("exec", command=hold)
    assert result["exit_code"] == 137 and f"{MEMORY}, so its largest program" in result["problem"]
    type_in_terminal(desktop, hold)
    becomes(lambda: story(desktop).count("largest program"), 2, seconds=60)
    type_in_terminal(desktop, "for at in /tmp /dev/shm /; do fallocate -l 200M $at/big; done")
    eventually(lambda: MEMORY in desktop.get()["end_reason"], seconds=60)


@pytest.mark.box
def test_a_desktops_workspace_and_profile_and_deleted_files_count_as_its_disk(cast):
    desktop = cast.open_space(kind="desktop")
    type_in_terminal(
        desktop, "mkdir .closed; exec 7>.deleted 8>.closed/a 9>/space/profile/a; rm .deleted; chmod 0 .closed"
    )
    type_in_terminal(desktop, "for n in 7 8 9; do fallocate -l 200M /dev/fd/$n; done")
    eventually(lambda: "its limit of 512 MiB of disk" in desktop.get()["end_reason"], seconds=60)


@pytest.mark.box
def test_a_stopped_space_that_still_grows_is_killed_though_nobody_comes_to_close_it(cast, server):
    desktop = cast.open_space(kind="desktop")
    # Under this name it passes for a part of the box, which is left running so that the login can be read.
    writer = "trap : HUP; read <go; for n in {1..8}; do fallocate -l 140M .$n; sleep 0.5; done; sleep 60"
    type_in_terminal(desktop, f"mkfifo go; (exec -a socat bash -c '{writer}')")
    [program] = eventually(lambda: server.running_with(writer))
    [go] = eventually(lambda: list(server.folder.glob("spaces/*/workspace/go")))
    (web := psutil.Process(server.process.pid)).suspend()
    try:
        go.write_text("\n")
        becomes(lambda: alive([program]), [], seconds=30)
        assert len(list(go.parent.glob(".*"))) >= 6  # It outlived the first stop.
    finally:
        web.resume()
    eventually(lambda: "its limit of 512 MiB of disk" in desktop.get()["end_reason"])


@pytest.mark.parametrize("typed", ["1.5GiB", " 1,5 gb ", "1536M", "1,536 MiB"])
def test_a_size_is_read_as_people_type_it(monkeypatch, typed):
    monkeypatch.setenv("SIZE", typed)
    assert environment.size("SIZE", least_mib=512) == 1536 << 20


@pytest.mark.parametrize(("typed", "cause"), [("4", "its unit"), ("-1G", "its unit"), ("100M", "at least 512MiB")])
def test_a_size_that_cannot_be_meant_is_refused(monkeypatch, typed, cause):
    monkeypatch.setenv("SIZE", typed)
    with pytest.raises(ImproperlyConfigured, match=cause):
        environment.size("SIZE", least_mib=512)
