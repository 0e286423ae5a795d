"""Requests as people and models really write them work, or are refused with the cause."""

import json
import socket

import httpx
import pytest

from tests.support.cast import ok, refused

pytestmark = [pytest.mark.no_browser, pytest.mark.both_databases]


@pytest.mark.parametrize(
    "body",
    [
        b"{",
        b"[]",
        b'"text"',
        b"\xff\xfe\x00",
        b"[" * 100_000,
        b'{"title": "\\ud800"}',
        b"title=x",
        b'{"a": 1' + b"0" * 5000 + b"}",
    ],
    ids=lambda body: repr(body[:12]),
)
def test_a_body_that_is_not_a_json_object(agent, body):
    assert "body" in refused(agent.http.post("/tasks", content=body), 400, "invalid")["errors"]


@pytest.mark.parametrize(
    ("path", "body", "field"),
    [
        ("/tasks", {}, "title"),
        ("/tasks", {"title": 5}, "title"),
        ("/tasks", {"title": ["x"]}, "title"),
        ("/tasks", {"title": "x" * 201}, "title"),
        ("/tasks", {"title": "a\0b"}, "title"),
        ("/tasks", {"title": "x", "read_limit": -1}, "read_limit"),
        ("/tasks", {"title": "x", "titel": "x"}, "titel"),
        ("/spaces", {"name": "spc_123"}, "name"),
        ("/spaces", {"name": "a/b"}, "name"),
        ("/spaces", {"name": ".."}, "name"),
        ("/spaces", {"name": "x", "kind": {}}, "kind"),
        ("{}/hand-off", {"timeout": 8 * 86400}, "timeout"),
        ("{}/hand-off", {"timeout": "NaN"}, "timeout"),
        ("{}/hand-off", {"timeout": 10**400}, "timeout"),
        ("{}/hand-off", {"reason": "boredom"}, "reason"),
        ("{}/complete", {"keep": "perhaps"}, "keep"),
        ("{}/tools/navigate", {"url": 5}, "url"),
        ("{}/tools/navigate", {"url": "not a url"}, "url"),
        ("{}/tools/click", {}, "target"),
        ("{}/tools/click", {"target": "a[[["}, "target"),
        ("{}/tools/click", {"target": "a", "buton": "left"}, "buton"),
        ("{}/tools/press_key", {"key": "Nope"}, "key"),
        ("{}/tools/wait_for", {}, "body"),
        ("{}/tools/fill_form", {"fields": [{"target": "a"}]}, "fields.0.value"),
        ("{}/batch", {"calls": [{"tool": "snapshot"}, {"name": "click"}]}, "calls.1.name"),
        ("{}/files", {}, "file"),
    ],
    ids=lambda value: str(value)[:40],
)
@pytest.mark.needs_browser
def test_a_wrong_field_is_named(server, shared_space, path, body, field):
    problem = refused(shared_space.agent.post(path.format(shared_space.path), **body), 400, "invalid")
    assert field in problem["errors"] and field in problem["detail"]


def test_unknown_routes_methods_tools_and_tokens(shared_space):
    agent = shared_space.agent
    assert "navigate" in refused(shared_space.post("tools/fly"), 404, "not_found")["detail"]
    for path in ("/nothing", "/tasks/%00", "/spaces/%ff"):
        refused(agent.get(path), 404, "not_found")
    refused(agent.http.delete("/tasks"), 405, "method_not_allowed")
    for wait in ("soon", -1, 51, "inf"):
        refused(agent.get(f"{shared_space.path}/control", wait=wait), 400, "invalid")
    for header in ("Bearer nope", "Basic abc", "Bearer", "Bearer é".encode("latin-1")):
        response = agent.http.get("/tasks", headers={"Authorization": header})
        refused(response, 401, "unauthenticated")
        assert response.headers["www-authenticate"] == "Bearer"


def test_an_oversized_body_is_refused_whether_or_not_it_says_its_size(server, agent):
    refused(agent.post("/tasks", title="x" * 2_000_000), 413, "too_large")
    refused(agent.http.post("/tasks", content=(b"x" * 100_000 for _ in range(30))), 413, "too_large")
    with socket.create_connection(("127.0.0.1", server.port), timeout=15) as connection:
        connection.sendall(b"POST /nowhere HTTP/1.1\r\nHost: x\r\nContent-Length: 200000000\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_body_may_have_a_byte_order_mark(agent, encoding):
    body = json.dumps({"title": "März 你好"}, ensure_ascii=False).encode(encoding)
    assert ok(agent.http.post("/tasks", content=body), 201)["title"] == "März 你好"


@pytest.mark.needs_browser
def test_small_slips_are_understood(agent, site):
    form = {"Content-Type": "application/x-www-form-urlencoded", "Accept": "text/html"}
    task = ok(agent.http.post("/tasks/", content='{"title": "x", "read_limit": "3", "owner": null}', headers=form), 201)
    assert task["reads_remaining"] == 3
    space = agent.open_space(" Rechnung Ma\u0308rz ")
    assert ok(agent.get("/spaces/Rechnung März/"))["id"] == space.id
    url = site.page("<input id=f>")
    assert space.visit(f"  {url.removeprefix('http://')}\n")["url"] == url
    space.tool("type", ref="#f", element="The code", text=123456, timeout="5", submit=None)
    space.tool("press_key", key="ctrl+a")
    space.tool("press_key", key="ü")
    site.expect("f", "ü")
    assert space.hand_off(timeout="60", reason="AUTH")["reason"] == "auth"


@pytest.mark.server_settings(HANDOVER_RATE_LIMIT=2)
def test_too_many_requests_are_refused_for_that_agent_alone(cast, agent):
    limited = [response for response in (agent.get("/tasks") for _ in range(40)) if response.status_code != 200]
    refused(limited[0], 429, "rate_limited")
    assert limited[0].headers["retry-after"] == "1"
    ok(cast.add_agent("calm").get("/tasks"))


def test_pages_are_private_and_carry_a_strict_policy(server):
    response = httpx.get(f"{server.url}/conversations/cnv_x")
    assert response.headers["location"] == "/accounts/login/?next=/conversations/cnv_x"
    assert response.headers["content-security-policy"].startswith("default-src 'self';")
    assert "unsafe" not in response.headers["content-security-policy"]
    assert httpx.get(f"{server.url}/admin/", follow_redirects=True).url.path == "/accounts/login/"
    assert "<form" not in httpx.get(f"{server.url}/accounts/signup/").text
    assert httpx.get(f"{server.url}/setup/guess").status_code == 404


@pytest.mark.parametrize(
    ("path", "signed_in", "status"),
    [
        ("/no/such/files", True, 413),
        ("/api/v1/tasks/x/files", True, 413),
        ("/api/v1/spaces/{}/files", False, 401),
        ("/spaces/{}/files", False, 401),
        ("/api/v1/spaces/unknown/files", True, 404),
    ],
)
@pytest.mark.parametrize("announced", [True, False], ids=["with its size", "chunked"])
def test_a_large_body_is_not_taken_from_a_stranger(server, shared_space, path, signed_in, status, announced):
    """The answer comes although the body never ends."""
    head = f"POST {path.format(shared_space.id)} HTTP/1.1\r\nHost: 127.0.0.1\r\n"
    if signed_in:
        head += f"Authorization: Bearer {shared_space.agent.token}\r\n"
    head += "Content-Length: 50000000\r\n\r\n" if announced else "Transfer-Encoding: chunked\r\n\r\n2faf080\r\n"
    with socket.create_connection(("127.0.0.1", server.port), timeout=15) as connection:
        connection.sendall(head.encode() + bytes(0 if announced else 1_200_000))
        assert connection.recv(100).startswith(f"HTTP/1.1 {status}".encode())
