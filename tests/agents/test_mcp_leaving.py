"""Nothing is taken, read or pressed for an MCP client that has gone."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from handover.models import Message, ToolCall
from tests.support.cast import ok
from tests.support.waiting import becomes

ACCEPT = {"Accept": "application/json, text/event-stream"}
VERSIONS = ["2025-06-18", "2026-07-28"]


def request_for(tool, version, **args):
    headers = ACCEPT | {"Content-Type": "application/json", "MCP-Protocol-Version": version}
    params = {"name": tool, "arguments": args}
    if version >= "2026":
        headers |= {"Mcp-Method": "tools/call", "Mcp-Name": tool}
        about = {"protocolVersion": version, "clientCapabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
        params["_meta"] = {f"io.modelcontextprotocol/{name}": value for name, value in about.items()}
    return headers, json.dumps({"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": params})


def calling(agent, tool, version=VERSIONS[0], /, **args):
    """A connection that has sent the call. Closing it is all that a killed client does."""
    headers, body = request_for(tool, version, **args)
    headers |= agent.headers | {"Host": "localhost", "Content-Length": len(body)}
    lines = ["POST /mcp HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items()), "", body]
    connection = socket.create_connection(("127.0.0.1", agent.server.port))
    connection.sendall("\r\n".join(lines).encode())
    return connection


def queue_a_task(cast):
    assert cast.owner.submit("/conversations", agent=cast.agent.row.id, text="Get the invoices").status_code == 302


@pytest.mark.no_browser
@pytest.mark.parametrize("version", VERSIONS)
def test_every_wait_ends_with_its_connection_and_takes_nothing(cast, agent, space, version):
    space.hand_off()
    task = agent.task(owner=cast.owner.name)
    question = agent.ask(space.task)
    waits = [
        ("take_next_task", {}),
        ("list_messages", {"task": task["id"]}),
        ("get_task", {"task": task["id"]}),
        ("wait_for_human", {"space": space.id}),
        ("wait_for_human", {"question": question["id"]}),
    ]
    before = cast.server.waiters()
    with cast.server.until_waiting(len(waits)):
        connections = [calling(agent, tool, version, wait=45, **args) for tool, args in waits]
    for connection in connections:
        connection.close()
    becomes(lambda: cast.server.waiters() <= before, True)

    queue_a_task(cast)
    conversation = agent.row.tasks.get(pk=task["id"]).conversation_id
    assert cast.owner.submit(f"/conversations/{conversation}/messages", text="And March").is_success
    assert Message.objects.get(conversation=conversation, text="And March").unread
    assert ok(agent.post("/tasks/next"))["title"] == "Get the invoices"


@pytest.mark.no_browser
def test_a_wait_that_is_cancelled_on_an_open_connection_takes_nothing(cast, agent):
    """Clients of the older protocol cancel by a second request, and then ignore the first one's answer."""
    url, (headers, body) = f"{cast.server.url}/mcp", request_for("take_next_task", VERSIONS[0], wait=45)
    cancelling = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 7}}
    other = cast.add_agent("other")
    with ThreadPoolExecutor() as pool:
        with cast.server.until_waiting(2):
            cancelled, kept = (
                pool.submit(each.http.post, url, content=body, headers=headers) for each in (agent, other)
            )
        assert agent.http.post(url, json=cancelling, headers=ACCEPT).status_code == 202
        assert "No task is queued" in cancelled.result(20).text
        assert cast.owner.submit("/conversations", agent=other.row.id, text="For the other").status_code == 302
        assert "For the other" in kept.result(20).text


def test_a_click_that_waits_for_its_button_is_given_up(used_space, site):
    space, is_due = used_space, threading.Event()
    showing = site.route(lambda request: (is_due.wait(60), request.respond()))
    page = f"""<button id=late hidden onclick=presses++>Pay</button>
        <script>window.presses = 0; setTimeout(() => fetch("{showing}").then(() => late.hidden = false))</script>"""
    space.visit(site.page(page))
    clicks = ToolCall.objects.filter(space=space.id, name="click")
    earlier = list(clicks.values_list("pk", flat=True))

    def statuses():
        return list(clicks.exclude(pk__in=earlier).values_list("status", flat=True))

    with calling(space.agent, "browser_click", space=space.id, target="#late"):
        becomes(statuses, ["running"])
    becomes(statuses, ["interrupted"])
    is_due.set()
    space.tool("click", target="#late")
    assert space.value("presses") == 1
