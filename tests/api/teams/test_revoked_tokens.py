"""Whatever is waiting on a token ends when that token does."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from agents import tokens
from handover.models import AuditEntry
from handover.protocol import limits
from tests.support.cast import Caller, ok, refused
from tests.support.waiting import eventually

pytestmark = [pytest.mark.no_browser, pytest.mark.both_databases]


def on_its_page(cast, do):
    token = cast.agent.row.tokens.get(revoked_at=None)
    assert cast.admin.submit(cast.agent.row.get_absolute_url(), do=do, token=token.pk).status_code < 400


def by_a_command(cast, do):
    """No hint reaches the server from another process."""
    tokens.revoke(actor=None, token=cast.agent.row.tokens.get())


@pytest.mark.parametrize(("how", "do"), [(on_its_page, "rotate"), (on_its_page, "revoke-token"), (by_a_command, "")])
def test_a_wait_on_an_ended_token_takes_no_task(server, cast, agent, how, do):
    with ThreadPoolExecutor() as pool:
        with server.until_waiting():
            taking = pool.submit(agent.post, "/tasks/next?wait=20")
        how(cast, do)
        cast.owner.submit("/conversations", agent=agent.row.id, text="Sent afterwards")
        refused(taking.result(), 401, "unauthenticated")
    successor = Caller(server, {"Authorization": f"Bearer {tokens.issue(agent.row)}"})
    assert ok(successor.post("/tasks/next"))["title"] == "Sent afterwards"


def test_every_kind_of_wait_ends_with_its_token(server, cast, agent, space):
    question, busy = space.hand_off(), cast.open_space("busy")
    task = f"/tasks/{space.task['id']}"
    mcp = {"name": "wait_for_human", "arguments": {"space": space.id, "wait": 45}}
    with ThreadPoolExecutor(10) as pool:
        paths = [task, f"{task}/messages", f"{space.path}/control", f"/questions/{question['id']}"]
        with server.until_waiting(len(paths) + 3):
            waits = [pool.submit(agent.get, path, wait=50) for path in paths]
            waits.append(pool.submit(busy.post, "tools/wait_for", time=25))
            waits.append(pool.submit(busy.post, "batch", calls=[{"tool": "wait_for", "args": {"time": 25}}]))
            over_mcp = pool.submit(
                agent.http.post,
                f"{server.url}/mcp",
                json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": mcp},
                headers={"Accept": "application/json, text/event-stream"},
            )
        on_its_page(cast, "rotate")
        for wait in waits:
            refused(wait.result(15), 401, "unauthenticated")
        assert "revoked" in over_mcp.result(15).text
    eventually(lambda: agent.row.tasks.get(pk=busy.task["id"]).tool_calls.filter(status="running").count() == 0)
    agent.http.headers["Authorization"] = f"Bearer {tokens.issue(agent.row)}"  # The cast closes its spaces with this.


@pytest.mark.needs_browser
def test_a_click_that_waits_for_its_button_never_lands_once_its_token_has_ended(cast, agent, space, site):
    page = """<button disabled onclick="tell('paid')">Pay</button>
    <script>onhashchange = () => document.querySelector("button").disabled = false</script>"""
    space.visit(url := site.page(page))
    with ThreadPoolExecutor() as pool:
        clicking = pool.submit(space.post, "tools/click", target="button", timeout=45)
        eventually(lambda: agent.row.spaces.get().tool_calls.filter(name="click", status="running").exists())
        on_its_page(cast, "rotate")
        refused(clicking.result(15), 401, "unauthenticated")
    agent.http.headers["Authorization"] = f"Bearer {tokens.issue(agent.row)}"
    space.visit(f"{url}#ready")
    space.tool("wait_for", target="button:enabled")
    space.tool("wait_for", time=1.5)  # Playwright looks at a disabled button twice a second.
    assert site.heard("paid") == []
    space.tool("click", target="button")
    eventually(lambda: len(site.heard("paid")) == 1)


def test_replacing_all_of_an_agents_tokens_is_in_the_audit_trail(agent):
    old, new = agent.token, tokens.replace_all(agent.row)
    refused(agent.get("/tasks"), 401, "unauthenticated")
    trail = AuditEntry.objects.filter(about_agent=agent.row, action__startswith="token.")
    expected = [("token.issued", old[-4:]), ("token.revoked", old[-4:]), ("token.issued", new[-4:])]
    assert sorted((entry.action, entry.detail["ends_in"]) for entry in trail) == sorted(expected)


def test_requests_at_the_same_moment_get_no_more_tokens_than_the_limit(cast, agent):
    admin, page = cast.admin, agent.row.get_absolute_url()
    for _ in range(limits.TOKENS - 2):
        tokens.issue(agent.row)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: admin.submit(page, do="new-token"), range(6)))
    assert agent.row.tokens.count() == limits.TOKENS
