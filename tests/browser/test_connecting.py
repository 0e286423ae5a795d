"""Connecting a client: the snippets on an agent's page, and the consent page."""

import json
import shlex

import pytest
from playwright.sync_api import expect

from tests.support.cast import ok
from tests.support.clients.desk import PHONE
from tests.support.clients.oauth import App, query_of

pytestmark = pytest.mark.no_browser


def test_each_clients_snippet_has_the_address_and_the_new_token(cast, server, desk_of):
    desk, address = desk_of(cast.admin), f"{server.url}/mcp"
    desk.page.goto(f"{server.url}/agents/{cast.agent.row.id}")
    desk.button("New token").click()
    expect(desk.page.locator("pre").first).to_contain_text("hnd_")
    desk.page.get_by_text("MCP: Claude Code").click()

    def snippet(caption):
        return (
            desk.page.locator("figure", has=desk.page.locator("figcaption", has_text=caption))
            .first.locator("pre")
            .inner_text()
        )

    bearer = f"Bearer {snippet('Token')}"
    entry = {"url": address, "headers": {"Authorization": bearer}}
    assert json.loads(snippet("Cursor")) == {"mcpServers": {"handover": entry}}
    assert json.loads(snippet("VS Code")) == {"servers": {"handover": entry | {"type": "http"}}}
    for client in ("Claude Code", "Gemini CLI"):
        assert {address, f"Authorization: {bearer}", "http"} <= set(shlex.split(snippet(client)))
    assert address in shlex.split(snippet("Codex")) and snippet("ChatGPT") == address


def test_an_admin_on_a_phone_picks_the_agent_is_sent_back_and_revokes_it(cast, server, site, desk_of):
    chosen, back = cast.add_agent("researcher"), site.page("<h1>Back in the app</h1>")
    app, desk = App(server, redirect_uris=[back]), desk_of(cast.admin, **PHONE)
    desk.page.goto(app.authorization_url(redirect_uri=back))
    expect(desk.page.get_by_role("heading", name="Connect “Chat”?")).to_be_visible()
    desk.page.get_by_label("Act as").select_option(chosen.row.id)
    desk.button("Allow").dblclick()
    expect(desk.page.get_by_role("heading")).to_have_text("Back in the app")
    tokens = ok(app.trade(query_of(desk.page.url)["code"], redirect_uri=back))
    assert app.gets_in(tokens)

    desk.page.goto(f"{server.url}/agents/{chosen.row.id}")
    apps = desk.page.get_by_role("list", name="Connected apps")
    expect(apps.get_by_role("listitem")).to_have_count(1)
    apps.get_by_role("button", name="Revoke").click()
    desk.button("Yes, revoke").click()
    expect(apps).to_be_hidden()
    assert not app.gets_in(tokens)
