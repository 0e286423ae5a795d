"""OAuth for MCP: with the official SDKs' own clients, and step by step."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import anyio.from_thread
import anyio.to_thread
import httpx
import pytest
from django.utils import timezone
from mcp.client.oauth import BrowserAuth

from agents.models import Grant
from agents.oauth import grants
from handover.actions.teams import teams
from tests.support.cast import Caller, ok, refused
from tests.support.clients.mcp import connected
from tests.support.clients.oauth import CALLBACK, App, allow, answer, query_of
from tests.support.clients.programs import CLIENTS, NODE
from tests.support.servers.server import ROOT

pytestmark = pytest.mark.no_browser
HOUR = 3600


def error_of(response, status=400):
    return ok(response, status)["error"]


def test_the_python_sdk_connects_refreshes_and_revokes(cast, agent, clock):
    asked = []

    async def open_url(url):
        asked.append(url)
        await anyio.to_thread.run_sync(lambda: httpx.get(allow(cast, url)))

    auth = BrowserAuth("Python", open_url=open_url)
    task = agent.task()
    with connected(agent, auth=auth) as model:
        assert model.call("report_progress", task=task["id"], text="Here")["progress"] == "Here"
        clock.advance(HOUR + 1)
        assert model.call("report_progress", task=task["id"], text="Still here")["progress"] == "Still here"
    grant = grants.live_grants(agent.row).get()
    assert (len(asked), grant.name, grant.secrets.filter(kind="refresh").count()) == (1, "Python", 2)
    with anyio.from_thread.start_blocking_portal() as portal:  # Playwright may have its event loop in this thread.
        assert portal.call(auth.for_server(f"{agent.server.url}/mcp").delete_tokens)
    assert not grants.live_grants(agent.row)


@pytest.mark.parametrize("method", ["none", "client_secret_post", "client_secret_basic"])
def test_the_typescript_sdk_connects_and_refreshes(method, cast, server, clock):
    source = (ROOT / "tests/clients/oauth_client.mjs").read_text()
    options = {"cwd": CLIENTS, "env": os.environ | {"HANDOVER_URL": server.url}, "text": True, "bufsize": 1}
    command = [NODE, "--input-type=module", "-e", source, "client", method]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options) as client:

        def listing():
            print(file=client.stdin)
            return json.loads(client.stdout.readline())

        print(query_of(allow(cast, client.stdout.readline().strip()))["code"], file=client.stdin)
        first = listing()
        clock.advance(HOUR + 1)
        second = listing()
    assert first["tools"] == second["tools"] > 20 and first["token"] != second["token"]


def test_a_client_finds_its_way_from_the_first_refusal(server):
    challenge = httpx.post(f"{server.url}/mcp", json={}).headers["www-authenticate"]
    resource = ok(httpx.get(challenge.split('"')[1]))
    assert (resource["resource"], resource["authorization_servers"]) == (f"{server.url}/mcp", [server.url])
    assert ok(httpx.get(f"{server.url}/.well-known/oauth-protected-resource")) == resource
    about = ok(httpx.get(f"{server.url}/.well-known/oauth-authorization-server"))
    assert (about["issuer"], about["code_challenge_methods_supported"]) == (server.url, ["S256"])
    assert {"registration_endpoint", "revocation_endpoint"} <= about.keys()
    assert "none" in about["token_endpoint_auth_methods_supported"]


def test_only_an_admin_of_the_agents_team_can_allow_it(cast, agent):
    url = App(cast.server).authorization_url()
    assert httpx.get(url, follow_redirects=True).url.path == "/accounts/login/"
    for person in (cast.viewer, cast.teammate, cast.outsider):
        assert "refresh" not in answer(person, url, do="allow", agent=agent.row.id).headers
    denied = answer(cast.admin, url, do="deny").headers["refresh"].partition("url=")[2]
    assert denied.startswith(CALLBACK) and query_of(denied) == {"error": "access_denied", "state": "a b&c"}
    assert not grants.live_grants(agent.row)


def test_a_request_for_consent_expires_and_cannot_be_changed(cast, clock):
    page = httpx.get(App(cast.server).authorization_url()).headers["location"]
    assert [cast.admin.http.get(url).status_code for url in (page, page.replace("request=e", "request=f"))] == [
        200,
        404,
    ]
    clock.advance(HOUR)
    assert "Connect again from the app" in cast.admin.http.get(page).text


def test_a_request_needs_pkce_our_audience_and_a_registered_address(server):
    app = App(server)
    for change, error in [
        ({"code_challenge": None}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
        ({"state": "s" * 5000}, "invalid_request"),
    ]:
        assert query_of(httpx.get(app.authorization_url(**change)).headers["location"])["error"] == error
    for change in ({"redirect_uri": "https://other.example/callback"}, {"client_id": app.id[:-1]}):
        assert error_of(httpx.get(app.authorization_url(**change))) == "invalid_request"


@pytest.mark.parametrize("address", ["http://chat.example/a", "javascript:alert(1)", "https://a@chat.example/"])
def test_a_client_cannot_register_an_unsafe_address(address, server):
    assert error_of(App(server, redirect_uris=[address]).registration) == "invalid_redirect_uri"


def test_a_program_on_the_persons_machine_may_change_its_port(cast):
    app = App(cast.server, redirect_uris=["http://127.0.0.1:33418/done", "cursor://oauth/callback"])
    for address in ("http://127.0.0.1:50001/done", "cursor://oauth/callback"):
        back = allow(cast, app.authorization_url(redirect_uri=address))
        assert back.startswith(f"{address}?") and app.gets_in(
            ok(app.trade(query_of(back)["code"], redirect_uri=address))
        )


def test_a_code_is_for_one_client_one_verifier_and_five_minutes(cast, clock):
    code = (app := App(cast.server)).code(cast)
    assert error_of(app.trade(code, code_verifier="x" * 50)) == "invalid_grant"
    assert error_of(app.trade(code, client_id=App(cast.server).id)) == "invalid_grant"
    clock.advance(301)
    assert error_of(app.trade(code)) == "invalid_grant"


@pytest.mark.both_databases
def test_a_code_that_comes_twice_gives_tokens_once_and_ends_its_grant(cast):
    code = (app := App(cast.server)).code(cast)
    with ThreadPoolExecutor(4) as pool:
        [tokens] = [each.json() for each in pool.map(app.trade, [code] * 4) if each.is_success]
    assert not app.gets_in(tokens)


def test_an_access_token_opens_mcp_alone_and_is_stored_nowhere(cast, server):
    tokens = (app := App(server)).connect(cast)
    assert app.gets_in(tokens) and not app.gets_in(tokens, "refresh_token")
    refused(Caller(server, {"Authorization": f"Bearer {tokens['access_token']}"}).get("/tasks"), 401, "unauthenticated")
    assert server.stores(tokens["access_token"]) == server.stores(tokens["refresh_token"]) == []


@pytest.mark.both_databases
def test_a_refresh_token_may_be_sent_twice_at_once_but_not_later(cast, clock):
    first = (app := App(cast.server)).connect(cast)
    with ThreadPoolExecutor(2) as pool:
        newer = [ok(each) for each in pool.map(app.refresh, [first] * 2)]
    assert all(map(app.gets_in, newer))
    clock.advance(61)
    assert error_of(app.refresh(first)) == "invalid_grant"
    assert not any(map(app.gets_in, newer)) and error_of(app.refresh(newer[0])) == "invalid_grant"


def test_an_admin_sees_each_grant_and_revokes_one(cast, agent):
    apps = [App(cast.server, client_name=name) for name in ("<b>Chat</b>", "Other")]
    tokens = [app.connect(cast) for app in apps]
    page = cast.admin.page(f"/agents/{agent.row.id}").text
    assert "&lt;b&gt;Chat" in page and "Through chat.example" in page and f"allowed by {cast.admin.name}" in page
    cast.admin.submit(f"/agents/{agent.row.id}", do="revoke-token", token=Grant.objects.get(client=apps[0].id).pk)
    assert [app.gets_in(its) for app, its in zip(apps, tokens, strict=True)] == [False, True]
    assert error_of(apps[0].refresh(tokens[0])) == "invalid_grant"
    teams.revoke_agent(actor=None, agent=agent.row)
    assert not apps[1].gets_in(tokens[1])


def test_a_client_revokes_its_own_grant_and_no_other(cast):
    tokens = (app := App(cast.server)).connect(cast)
    for client, is_left in [(App(cast.server), True), (app, False)]:
        ok(app.http.post("/revoke", data={"token": tokens["refresh_token"], "client_id": client.id}))
        assert app.gets_in(tokens) == is_left


@pytest.mark.both_databases
def test_a_grant_that_is_not_used_ends(cast, agent):
    (app := App(cast.server)).code(cast)
    app.connect(cast)
    for days, left in [(0, 2), (1, 1), (91, 0)]:
        grants.forget_old(now=timezone.now() + timedelta(days=days))
        assert grants.live_grants(agent.row).count() == left
