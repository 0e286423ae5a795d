"""The names and statuses that a conversation shows under Execution details."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from handover.models import Space, ToolCall
from tests.support.cast import ok, refused
from tests.support.waiting import becomes, eventually

pytestmark = [pytest.mark.no_browser, pytest.mark.both_databases]

CALLS = [{"tool": "snapshot"}, {"tool": "wait_for", "args": {"time": 25}}, {"tool": "snapshot"}]


def records(space):
    return list(ToolCall.objects.filter(space=space.id).order_by("created_at").values_list("name", "status"))


def accepts_connections(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", server.port)) == 0


@pytest.mark.parametrize("cut", ["hold", "close", "shutdown"])
def test_a_batch_that_is_cut_short_keeps_its_records(cast, server, space, clock, cut):
    with ThreadPoolExecutor() as pool:
        pool.submit(space.post, "batch", calls=CALLS)
        becomes(lambda: records(space), [("snapshot", "done"), ("wait_for", "running")])
        if cut == "hold":
            ok(cast.owner.press(space, "take-control"), 204)
        elif cut == "close":
            ok(space.post("complete"))
        else:
            server.process.terminate()
            eventually(lambda: not accepts_connections(server))
            clock.advance(11)  # A server that is stopping gives its requests ten seconds.
    eventually(lambda: records(space)[1][1] != "running")
    assert records(space)[:2] == [("snapshot", "done"), ("wait_for", "interrupted")]
    if cut != "shutdown":
        becomes(lambda: records(space)[2:], [("snapshot", "skipped")])
    else:
        server.stop()


def test_a_call_that_is_refused_does_not_count_as_activity(space):
    ok(space.post("complete", keep=True))
    before = Space.objects.get(pk=space.id).active_at
    refused(space.post("tools/snapshot"), 423, "user_in_control")
    becomes(lambda: records(space), [("snapshot", "refused")])
    assert Space.objects.get(pk=space.id).active_at == before

    ok(space.post("take-over"))
    before = Space.objects.get(pk=space.id).active_at
    space.snapshot()
    eventually(lambda: Space.objects.get(pk=space.id).active_at > before)
