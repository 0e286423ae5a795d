"""While a person holds a space, none of its agent's tools or file routes work."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from websockets.exceptions import ConnectionClosed

from handover.protocol.tools import TOOLS
from tests.support.cast import Cast, next_of, ok, refused
from tests.support.clients.viewer import Remote
from tests.support.waiting import eventually


def test_every_registered_tool_and_file_route_gets_423(used_space):
    space, agent = used_space, used_space.agent
    file = ok(space.upload("a.txt", b"a"), 201)
    question = space.hand_off()
    ok(space.cast.owner.claim(question))
    responses = [space.post(f"tools/{name}") for name in TOOLS]
    responses += [space.post("batch", calls=[{"tool": "snapshot"}]), space.upload("b.txt", b"b")]
    responses += [agent.get(f"{space.path}/files"), agent.get(f"/files/{file['id']}/content")]
    for response in responses:
        problem = refused(response, 423, "user_in_control")
        assert (problem["question"]["id"], problem["outcome"]) == (question["id"], "not_started")


def test_the_lock_is_for_one_space(cast, agent, space, site):
    ok(cast.owner.claim(space.hand_off()))
    task = f"/tasks/{space.task['id']}"
    ok(agent.post(f"{task}/progress", text="Waiting"))
    ok(agent.post(f"{task}/messages", text="I am waiting"), 201)
    assert ok(agent.post(f"{task}/fetch", url=site.serve("Public")))["text"] == "Public"
    other = agent.open_space("other", task=space.task["id"])
    assert other.visit(site.page("<title>Other</title>"))["title"] == "Other"


def interrupted(space, started, tool, **args):
    """Start a call, and let a person take control once it is under way."""
    with ThreadPoolExecutor() as pool:
        call = pool.submit(space.post, f"tools/{tool}", timeout=50, **args)
        eventually(started)
        ok(space.cast.owner.press(space, "take-control"), 204)
        assert refused(call.result(), 423, "user_in_control")["outcome"] == "unknown"
    return space.control()["question"]


def test_a_click_that_was_already_waiting_never_fires(runtime, used_space, site):
    space = used_space
    script = """onkeydown = () => { pay.disabled = false; tell("enabled") }"""
    space.visit(site.page(f"<button id=pay disabled onclick='tell(`paid`)'>Pay</button><script>{script}</script>"))
    calls = space.agent.row.tasks.get(pk=space.task["id"]).tool_calls
    question = interrupted(space, calls.filter(name="click", status="running").exists, "click", target="#pay")
    with Remote(space.cast.owner, space) as person:
        person.type("x")
    site.expect("enabled")
    time.sleep(0.7)  # Longer than the pause between Playwright's tries.
    ok(space.cast.owner.answer(question))
    time.sleep(0.7)
    assert site.heard("paid") == []
    space.tool("click", target="#pay")
    site.expect("paid")


def test_slow_typing_stops_and_leaves_no_key_down(runtime, used_space, site):
    space = used_space
    space.visit(site.page("<input id=f onkeydown='window.down = 1' onkeyup='window.down = 0'>"))
    question = interrupted(space, lambda: site.heard("f"), "type", target="#f", text="a" * 1000, slowly=True)
    with Remote(space.cast.owner, space) as person:
        person.type("END")
    ok(space.cast.owner.answer(question))
    time.sleep(0.3)
    assert (space.value("f.value").lstrip("a"), space.value("down")) == ("END", 0)


def test_what_a_script_returns_after_a_hold_began_is_discarded(used_space, site):
    space = used_space
    space.visit(site.page("<input id=f autofocus>"))
    function = """() => new Promise((done) => {
        f.oninput = () => { if (f.value === "hunter2") { done(f.value); tell("returned") } };
        tell("listening");
    })"""
    with ThreadPoolExecutor() as pool:
        call = pool.submit(space.post, "tools/evaluate", function=function, timeout=50)
        site.expect("listening")
        ok(space.cast.owner.press(space, "take-control"), 204)
        with Remote(space.cast.owner, space) as person:
            person.type("hunter2")
        site.expect("returned")
        assert "hunter2" not in call.result().text
        assert refused(call.result(), 423, "user_in_control")["outcome"] == "unknown"


def test_refs_from_before_a_hand_back_are_stale(used_space, site):
    used_space.visit(site.page("<button onclick='tell(`clicked`)'>Go</button>"))
    ref = used_space.ref("Go")
    ok(used_space.cast.owner.answer(used_space.hand_off()))
    assert "with find" in refused(used_space.post("tools/click", target=ref), 400, "stale_ref")["detail"]
    used_space.tool("click", target=used_space.ref("Go"))
    site.expect("clicked")


def test_a_persons_message_is_refused_during_a_hand_off(used_space):
    owner, path = used_space.cast.owner, f"/conversations/{used_space.conversation}/messages"
    question = used_space.hand_off()
    assert owner.submit(path, text="my-password-by-mistake").status_code == 409
    ok(owner.answer(question))
    ok(owner.submit(path, text="Thanks"), 204)
    assert used_space.agent.server.stores("my-password-by-mistake") == []


def test_a_change_of_hands_that_fails_leaves_nobody_driving(servers, tables, site):
    server = servers.with_settings(TEST_BREAK="handover.host.page.secrets.secrets.Secrets.end_hold")
    with Cast(server) as cast:
        space = cast.open_space()
        space.visit(site.page("<input id=f type=password autofocus>"))
        ok(cast.owner.claim(question := space.hand_off()))
        with Remote(cast.owner, space) as person, cast.agent.socket("/ws/agent") as worker:
            person.type("hunter2")
            ok(cast.owner.answer(question))
            with pytest.raises(ConnectionClosed, match="could not be handed over safely"):
                person.until("never")
            assert next_of(worker, "control_changed", lambda message: message["state"] == "lost")
        assert not space.control()["agent_has_control"]
        assert "could not be handed over" in refused(space.post("tools/snapshot"), 409, "space_lost")["detail"]
        assert "could not be handed over" in cast.owner.page(f"/conversations/{space.conversation}").text


@pytest.mark.parametrize("has_run_code", [False, True])
def test_the_holder_is_warned_if_the_agent_could_have_left_a_script(cast, has_run_code):
    space = cast.open_space(agent=cast.add_agent("allowed", "script"))
    if has_run_code:
        space.value("1")
    ok(cast.owner.claim(space.hand_off()))
    page = cast.owner.page(f"/conversations/{space.conversation}").text
    assert "The agent is paused." in page and ("could still read what you type" in page) == has_run_code
