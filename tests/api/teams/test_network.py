"""The egress proxy and a team's network rules. Every address here is one of the tests' own loopback servers."""

import asyncio
import base64
import hashlib
import socket as sockets
from concurrent.futures import ThreadPoolExecutor
from ipaddress import ip_address
from pathlib import Path

import httpx
import psutil
import pytest

from handover.host.egress.dialer import Dialer
from handover.host.egress.proxy import Proxy
from handover.host.egress.rules import Rules
from handover.models import AuditEntry
from handover.protocol.host import Config, Policy
from tests.support.cast import ok, refused
from tests.support.clients.viewer import Remote
from tests.support.waiting import becomes, eventually


def websocket(request):
    key = request.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
    accept = base64.b64encode(hashlib.sha1(key.encode()).digest()).decode()
    request.protocol_version = "HTTP/1.1"
    request.respond(
        status=101, Upgrade="websocket", Connection="Upgrade", Sec_WebSocket_Accept=accept, Content_Length=None
    )
    request.rfile.read(1)


def reaching_for(site, origin):
    """A page that tries that origin in every way, and tells how its websocket fared."""
    thing, socket = site.serve("x", origin), site.route(websocket, origin).replace("http", "ws")
    script = (
        f"const s = new WebSocket('{socket}'); s.onopen = s.onclose = (e) => tell('socket', e.type); fetch('{thing}')"
    )
    return site.page(f"<img src={thing}><iframe src={thing}></iframe><script>{script}</script>"), thing, socket


def test_a_private_address_is_refused_however_it_is_reached(runtime, used_space, site):
    space, private = used_space, site.serve("Private", site.unlisted)
    port = site.unlisted.rpartition(":")[2]
    spellings = [
        private.replace("127.0.0.1", host) for host in ("localhost", "2130706433", "127.1", "[::ffff:127.0.0.1]")
    ]
    for url in (private, *spellings, site.serve("", status=302, Location=private)):
        problem = refused(space.post("tools/navigate", url=url), 403, "address_blocked")
        assert problem["rule"] == "private address" and port in problem["detail"]
    secure = site.serve("", status=302, Location=private.replace("http", "https"))
    refused(space.post("tools/navigate", url=secure), 403, "address_blocked")

    page, thing, socket = reaching_for(site, site.unlisted)
    space.visit(page)
    site.expect("socket", "close")
    space.visit(site.page(f"<a href={private}>Go</a>"))
    assert "HANDOVER_ALLOW_PRIVATE" in space.tool("click", target="a")["problem"]
    assert site.requests_to(private) == site.requests_to(thing) == site.requests_to(socket) == []


def test_only_web_pages_open(runtime, server, used_space, site):
    for url in (f"file://{server.folder}/secret.key", "chrome://settings", f"view-source:{site.origin}", "data:,x"):
        refused(used_space.post("tools/navigate", url=url), 403, "address_blocked")
        refused(used_space.post("tools/tabs", action="new", url=url), 403, "address_blocked")
        assert not used_space.post("tools/navigate", url=site.serve("", status=302, Location=url)).is_success


@pytest.mark.server_settings(HANDOVER_ALLOW_PRIVATE="127.0.0.1,localhost")
def test_handovers_own_ports_stay_closed(server, space, site):
    assert space.visit(site.page("Open now", site.unlisted))["status"] == 200
    sockets = [*psutil.Process(server.process.pid).net_connections(), *server.host.net_connections()]
    own = [each.laddr.port for each in sockets if each.status == "LISTEN"]
    assert len(own) >= 3  # The server's, the practice portal's and Playwright's.
    for port in own:
        assert (
            refused(space.post("tools/navigate", url=f"localhost:{port}"), 403, "address_blocked")["rule"]
            == "own address"
        )
        refused(space.agent.post(f"/tasks/{space.task['id']}/fetch", url=f"localhost:{port}"), 403, "address_blocked")


def test_a_teams_rules_bind_open_spaces_agents_and_people_alike(runtime, cast, agent, space, site):
    page, thing, socket = reaching_for(site, site.other)
    space.visit(page)
    site.expect("socket", "open")
    rule = site.other.removeprefix("http://")
    assert cast.owner.submit("/network", deny=rule).status_code == 403
    assert "is not a host" in cast.admin.submit("/network", deny="a@b").text
    assert cast.admin.submit("/network", deny=f"ads.example, {rule}\r\n").status_code == 302
    site.expect("socket", "close")

    site.forget()
    space.visit(page)
    site.expect("socket", "close")
    for response in (
        space.post("tools/navigate", url=thing),
        space.post("tools/navigate", url=site.serve("", status=302, Location=thing)),
        agent.post(f"/tasks/{space.task['id']}/fetch", url=thing),
    ):
        assert refused(response, 403, "address_blocked")["rule"] == f"deny {rule}"
    question = space.hand_off()
    ok(cast.owner.claim(question))
    with Remote(cast.owner, space) as person:
        person.send("go", url=thing + "?again")
        page = person.until("page", lambda page: page["url"].endswith("again"))
        assert f"the team denies {rule}" in page["problem"]
    assert site.requests_to(thing) == site.requests_to(socket) == []
    refusals = AuditEntry.objects.filter(team=cast.team, action="page.refused").order_by("pk")
    becomes(lambda: [str(entry.actor) for entry in refusals.all()], ["agent"] * 3 + [cast.owner.name])
    assert {(entry.site, entry.detail["url"], entry.detail["rule"]) for entry in refusals} == {
        ("127.0.0.1", thing, f"deny {rule}")
    }

    ok(cast.owner.answer(question))
    cast.admin.submit("/network", allow="127.0.0.1")
    eventually(lambda: space.post("tools/navigate", url=thing).is_success)
    assert refused(space.post("tools/navigate", url=site.origin), 403, "address_blocked")["rule"] == "allowed hosts"


@pytest.mark.no_browser
def test_an_admin_sees_what_each_rule_means_and_tries_an_address(cast, site):
    def tried(address):
        return cast.admin.submit("/network", do="try", address=address).text

    rule = site.origin.removeprefix("http://")
    assert f"write {rule}." in cast.admin.submit("/network", allow=f"{site.origin}/public/*").text
    assert "Saved rules" not in cast.admin.page("/network").text
    cast.admin.submit("/network", allow=f"HTTP://{rule}/\r\n127.0.0.*\r\n", deny="ads.example")
    assert "Addresses from 127.0.0.0 to 127.0.0.255" in cast.admin.page("/network").text
    assert f"the team allows {rule}" in tried(f" {site.origin}/any")
    assert "the team denies ads.example" in tried("www.ADS.example/<b>") and "<b>" not in tried("<b>")
    assert "not among the team" in tried("other.example")
    assert "HANDOVER_ALLOW_PRIVATE does not list it" in tried(site.unlisted)
    assert site.requests == []
    cast.team.refresh_from_db()
    assert cast.team.allowed_hosts == [rule, "127.0.0.0/24"]
    assert "is no site" in cast.admin.submit("/approvals", do="add", text="POST 127.0.0/pay").text


def through_proxy(use, *, upstream="", private=()):
    """Run `use(port)` against a proxy whose resolver is a fake."""

    async def resolver(name):
        if name == "inside.example":
            return [ip_address("127.0.0.1")]
        raise OSError("Only the upstream proxy knows this name")

    async def run():
        rules = Rules(Config(Path(), allow_private=private), Policy(deny=("denied.example",)))
        proxy = Proxy(Dialer(rules, upstream, resolver), set())
        try:
            return await asyncio.to_thread(use, await proxy.listen_on_loopback())
        finally:
            await proxy.close()

    with ThreadPoolExecutor() as pool:
        return pool.submit(asyncio.run, run()).result()


def test_an_upstream_proxy_carries_what_the_rules_allow(site):
    site.routes["http://outside.example/page"] = lambda request: request.respond("From upstream")
    site.routes["outside.example:443"] = lambda request: request.respond(status=407)

    def use(port):
        with httpx.Client(proxy=f"http://127.0.0.1:{port}") as client:
            assert client.get("http://outside.example/page").text == "From upstream"
            assert [client.get(f"http://{name}.example/").status_code for name in ("denied", "inside")] == [403, 403]
            with pytest.raises(httpx.ProxyError, match="502"):
                client.get("https://outside.example/")

    through_proxy(use, upstream=site.other.replace("//", "//ada:p%40ss@"))
    assert [request.method for request in site.requests] == ["GET", "CONNECT"]
    assert {request.headers["Proxy-Authorization"] for request in site.requests} == {"Basic YWRhOnBAc3M="}


@pytest.mark.parametrize(
    "head",
    [
        b"\x16\x03\x01",
        b"GET / HTTP/1.1\r\nHost: x",
        b"CONNECT :: HTTP/1.1\r\nHost: x",
        b"GET ftp://x/ HTTP/1.1\r\nHost: x",
    ],
)
def test_the_proxy_refuses_what_it_cannot_read(head):
    def use(port):
        with sockets.create_connection(("127.0.0.1", port), timeout=10) as connection:
            connection.sendall(head + b"\r\n\r\n")
            return connection.recv(12)

    assert through_proxy(use) == b"HTTP/1.1 400"
