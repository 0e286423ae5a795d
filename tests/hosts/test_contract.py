"""What `protocol.host.Host` promises. The real host, the link to one on another machine, and the fake all pass."""

import asyncio
import io
import secrets
from dataclasses import replace

import pytest

from handover.protocol.capacity import Opener
from handover.protocol.errors import Problem
from handover.protocol.hold import Hold
from handover.protocol.host import Call, Inbox, Lease, Policy
from handover.protocol.logins.entries import Login
from handover.protocol.logins.merging import Run
from handover.protocol.sealing import Outcome, Typing
from handover.protocol.viewer_messages import Signal
from handover.version import VERSION
from tests.hosts.conftest import running
from tests.support.servers.fake_host import RIGHT

SNAPSHOT, LONG_WAIT = Call("snapshot", {}), Call("wait_for", {"time": 25})
COOKIE = {"name": "session", "value": "kept", "domain": "shop.example", "path": "/"}


@pytest.fixture(scope="module", params=["fake", "local", "remote"])
def host(request, portal, tmp_path_factory):
    with portal.wrap_async_context_manager(
        running(request.param, tmp_path_factory.mktemp("host"), max_spaces=1)
    ) as host:
        yield host


@pytest.fixture
def lease(host, portal):
    """The lease of a space that was opened with a saved login."""
    lease, login = Lease(f"spc_{secrets.token_hex(10)}"), Login.from_storage_state({"cookies": [COOKIE]})
    portal.call(host.open, lease, Policy(version=1), {"profile": "prf_1", "login": vars(login)}, "browser")
    assert list(login.entries.values()) == [COOKIE], "the caller's login was changed"
    yield lease
    portal.call(host.close, lease.space)


def held(lease, epoch=1):
    return replace(lease, epoch=epoch, agent_drives=False, holder=7)


async def refusal(call):
    with pytest.raises(Problem) as raised:
        await call
    return raised.value.code, raised.value.started


async def test_opening_and_closing(host, lease):
    await host.open(lease, Policy(), None, "browser")  # Asking twice opens one browser.
    status = await host.status()
    assert (status["version"], status["capacity"], list(status["spaces"])) == (VERSION, 1, [lease.space])
    assert status["spaces"][lease.space].items() >= {"epoch": 0, "rules": 1, "dead": "", "login": 0}.items()
    assert status["spaces"][lease.space]["age"] >= 0 and isinstance(status["why_no_desktop"], str)
    assert (await refusal(host.open(Lease("spc_other"), Policy(), None, "browser")))[0] == "at_capacity"
    as_person = (Policy(), None, "browser", None, Opener(is_person=True))
    await host.open(Lease("spc_persons"), *as_person)
    assert (await refusal(host.open(Lease("spc_other"), *as_person)))[0] == "at_capacity"
    await host.close("spc_persons")
    await host.give_file(lease.space, "fil_1", "a.txt", io.BytesIO(b"a"))
    for version, kept in [(3, 3), (2, 3)]:
        await host.set_policy(lease.space, Policy(version=version))
        assert (await host.status())["spaces"][lease.space]["rules"] == kept

    for _ in range(2):
        await host.close(lease.space)
    assert (await host.status())["spaces"] == {}


async def test_only_the_newest_lease_counts(host, lease):
    assert await host.call(lease, SNAPSHOT) == {"url": "about:blank", "title": "about:blank", "snapshot": ""}
    assert (await refusal(host.call(lease, Call("snapshot", {"wrong": 1}))))[0] == "invalid"
    await host.move(held(lease))
    for stale_or_locked in (lease, held(lease)):
        assert await refusal(host.call(stale_or_locked, SNAPSHOT)) == ("user_in_control", False)

    await host.call(replace(lease, epoch=4), SNAPSHOT)  # A call brings its own lease, and epochs may be skipped.
    await host.move(held(lease, epoch=3))
    assert (await host.status())["spaces"][lease.space]["epoch"] == 4
    await host.call(replace(lease, epoch=4), SNAPSHOT)


async def test_a_hold_or_an_end_cuts_a_call_short_and_the_login_can_still_be_read(host, lease):
    later = replace(lease, epoch=2)
    for current, cut, code in [
        (lease, lambda: host.move(held(lease)), "user_in_control"),
        (later, lambda: host.end(lease.space), "space_closed"),
    ]:
        await host.move(current)
        waiting = asyncio.create_task(host.call(current, LONG_WAIT))
        await asyncio.sleep(0)
        await host.call(current, SNAPSHOT)  # Calls begin in order, so the first is under way once this returns.
        await cut()
        assert await refusal(waiting) == (code, True)
        run = Run.from_json(await host.read_login(lease.space, True))
        assert (run.space, run.changes, run.unread) == (lease.space, [], [])
        assert await host.read_login_part(lease.space, "unknown") is None
    assert await refusal(host.call(later, SNAPSHOT)) == ("space_closed", False)


async def test_a_viewer_brings_its_lease_and_is_answered(host, lease):
    inbox, sent = Inbox(), asyncio.Queue()
    watching = asyncio.create_task(host.watch(held(lease), 7, sent.put, inbox))
    inbox.put_nowait(Signal(type="sync"))
    while await asyncio.wait_for(sent.get(), 15) != {"type": "synced"}:
        pass
    assert await refusal(host.call(lease, SNAPSHOT)) == ("user_in_control", False)
    watching.cancel()


async def test_only_the_seal_of_the_newest_lease_is_carried_over_and_it_has_one_attempt(host, lease, running_site):
    assert await host.front_origin(lease.space) == ""
    sealed = replace(held(lease), hold=Hold(seal_epoch=1))
    assert await host.carry_over(sealed) is True
    typing = Typing([running_site.origin], "ada", "a password")
    first, joined = await asyncio.gather(host.sign_in(sealed, typing), host.sign_in(sealed, typing))
    assert first["outcome"] != Outcome.INTERRUPTED
    assert first == joined == await host.sign_in(sealed, replace(typing, password=RIGHT))
    assert await refusal(host.call(sealed, SNAPSHOT)) == ("user_in_control", False)
    await host.call(replace(lease, epoch=2), SNAPSHOT)
    assert (await refusal(host.carry_over(sealed)))[0] == "question_closed"


async def test_a_space_that_is_not_there(host):
    gone = Lease("spc_gone")
    for harmless in (host.move(gone), host.end(gone.space), host.set_policy(gone.space, Policy(version=1))):
        await harmless
    assert await host.read_login(gone.space, True) is None
    for refused in (
        host.call(gone, SNAPSHOT),
        host.give_file(gone.space, "fil_1", "a.txt", io.BytesIO(b"a")),
        host.watch(gone, 7, asyncio.Queue().put, Inbox()),
    ):
        assert (await refusal(refused))[0] == "space_lost"
