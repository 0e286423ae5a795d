"""Calls that come at once take turns on the page."""

from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.support.cast import ok, refused
from tests.support.waiting import eventually

FIELDS = "<input id=f><input id=g><button id=pay onclick='tell(`paid`)'>Pay</button>"


def test_calls_at_once_keep_to_their_own_fields_and_changes(used_space, site):
    space, names = used_space, "abcd"
    parts = "<input id={0}><button id=go{0} onclick=\"nextSibling.innerText = 'Done {0}'\">Go</button><p></p>"
    space.visit(site.page("".join(map(parts.format, names))))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: space.tool("type", target=f"#{n}", text=n * 6, slowly=n < "c"), names))
        changes = list(pool.map(lambda n: space.tool("click", target=f"#go{n}", changes=True)["changes"], names))
    assert space.value("[a.value, b.value, c.value, d.value]") == [name * 6 for name in names]
    assert [[name for name in names if f"Done {name}" in each] for each in changes] == [[name] for name in names]


def test_a_call_that_waits_for_its_turn_never_runs_late(used_space, site):
    space = used_space
    space.visit(site.page(FIELDS))
    running = space.agent.row.tasks.get(pk=space.task["id"]).tool_calls.filter(name="click", status="running")
    with ThreadPoolExecutor() as pool:
        typing = pool.submit(space.post, "tools/type", target="#f", text="a" * 2000, slowly=True, timeout=50)
        eventually(lambda: site.heard("f"))
        assert "Pay" in space.snapshot() and space.tool("wait_for", text="Pay") and space.tool("tabs")["tabs"]
        problem = space.failure("click", target="#pay", timeout=0.2)
        assert "An earlier call" in problem["detail"] and problem["outcome"] == "not_started"
        with pytest.raises(httpx.ReadTimeout):
            space.agent.http.post(f"{space.path}/tools/click", json={"target": "#pay"}, timeout=0.5)
        eventually(lambda: not running.exists())
        click = pool.submit(space.post, "tools/click", target="#pay", timeout=50)
        eventually(running.exists)
        ok(space.cast.owner.press(space, "take-control"), 204)
        for call in (typing, click):
            refused(call.result(), 423, "user_in_control")
    ok(space.cast.owner.answer(space.control()["question"]))
    space.tool("type", target="#g", text="next")
    site.expect("g", "next")
    assert site.heard("paid") == []


def test_navigate_does_not_wait_for_a_call_that_hangs(space, site):
    space.visit(site.page("<input id=f onkeydown='while (value.length > 20);'>"))
    with ThreadPoolExecutor() as pool:
        hanging = pool.submit(space.post, "tools/type", target="#f", text="a" * 2000, slowly=True, timeout=50)
        eventually(lambda: site.heard("f"))
        assert space.visit(site.page("<title>Free</title>"))["title"] == "Free"
        assert hanging.result().status_code >= 400
