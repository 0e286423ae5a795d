"""Each example, with its real and unmodified client, lives through a login with a dialog and a popup."""

import json
import shutil
import sys
from urllib.parse import quote_plus

import pytest

from handover.models import Agent, Question
from tests.support.cast import ok
from tests.support.clients.programs import CLIENTS, NODE, started
from tests.support.clients.viewer import Remote
from tests.support.servers.relay import Relay
from tests.support.servers.server import ROOT, free_port
from tests.support.sites.portal import CODE, PASSWORD, Portal, come_and_help
from tests.support.sites.provider import Provider, Use
from tests.support.sites.sign_ins import SignInSite, sign_in_by_hand
from tests.support.waiting import eventually

EXAMPLES = ROOT / "examples"
WIRETAP, RECEIVER = free_port(), free_port()
QUIET_BROWSER_USE = {
    "ANONYMIZED_TELEMETRY": "false",
    "BROWSER_USE_VERSION_CHECK": "false",
    "BROWSER_USE_CLOUD_SYNC": "false",
}
OVER_CDP = {
    "with_playwright.py": [sys.executable],
    "with_puppeteer.mjs": [NODE],
    "with_browser_use.py": [CLIENTS / "browser-use/bin/python"],
}
OVER_HTTP = {"with_curl.sh": [], "with_client.py": [sys.executable], "with_mcp.py": [sys.executable]}


def test_every_example_is_run():
    others = {"with_worker_loop.py", "with_webhook.py", "with_pydantic_ai.py", "invoices.py"}
    assert {path.name for path in EXAMPLES.glob("*.*")} == {*OVER_CDP, *OVER_HTTP, *others}


@pytest.mark.server_settings(HANDOVER_PUBLIC_URL=f"http://127.0.0.1:{WIRETAP}")
@pytest.mark.parametrize("name", OVER_CDP)
@pytest.mark.parametrize("policy", ["auto", "asked"])
@pytest.mark.parametrize("runtime", ["box"])
def test_a_cdp_client_keeps_its_page_and_never_hears_the_password(runtime, policy, name, cast, server, site, tmp_path):
    agent, portal = cast.add_agent("scripted", "script"), Portal(site)
    Agent.objects.filter(pk=agent.row.pk).update(sealing_policy=policy)
    cast.trust(site.origin)
    script = shutil.copy(EXAMPLES / name, tmp_path)
    (tmp_path / "node_modules").symlink_to(CLIENTS / "node_modules")
    command = [*OVER_CDP[name], script, portal.url]
    with (
        Relay(server.port, at=WIRETAP) as wire,
        started(agent, *command, HOME=tmp_path, **QUIET_BROWSER_USE) as program,
    ):
        space = come_and_help(cast, agent, portal, program.running)
        assert "INV-2" in program.result()
    assert space.control()["question"]["sealed"] == (policy == "auto")

    delivered = b"".join(wire.from_server).decode(errors="replace")
    assert "Page.frameNavigated" in delivered
    for secret in (PASSWORD[:9], json.dumps(PASSWORD)[1:-1], quote_plus(PASSWORD), CODE, "[hidden]"):
        assert secret not in delivered
    assert "INV-2" in space.snapshot(), "closing the client only detaches it"
    assert "/cdp/" not in server.log and agent.token not in server.log


@pytest.mark.parametrize("name", OVER_HTTP)
def test_an_http_client_carries_on_after_the_login(name, cast, agent, site):
    portal = Portal(site)
    with started(agent, *OVER_HTTP[name], EXAMPLES / name, portal.url) as program:
        space = come_and_help(cast, agent, portal, program.running)
        assert "Show all" in program.result()
    assert space.get()["state"] == "closed"


def test_the_worker_loop_does_what_a_person_types(cast, agent, site):
    portal = Portal(site)
    with started(agent, sys.executable, EXAMPLES / "with_worker_loop.py") as program:
        cast.admin.submit("/conversations", agent=agent.row.id, text=portal.url)
        come_and_help(cast, agent, portal, program.running)
        program.result()
    task = agent.row.tasks.get()
    assert (task.status, task.messages.order_by("position").last().text) == ("done", "The page is called Invoices.")


def test_the_readmes_example_asks_once(cast, agent, site):
    example = (ROOT / "README.md").read_text().partition("```python")[2].partition("```")[0]
    example = example.replace("https://portal.example.com", (login := SignInSite(site)).after)
    cast.trust(site.origin)
    with started(agent, sys.executable, "-c", example) as program:
        eventually(lambda: program.running() and agent.row.spaces.filter(ownership="agentDelegatedToUser").exists())
        question = (space := agent.space("invoices")).control()["question"]
        ok(cast.owner.claim(question))
        with Remote(cast.owner, space) as hands:
            sign_in_by_hand(hands, login)
        ok(cast.owner.answer(question))
        assert "Welcome" in program.result()
    with started(agent, sys.executable, "-c", example) as program:
        assert "Welcome" in program.result()


def pending(agent, program, count=1):
    asked = Question.objects.filter(task__agent=agent.row, ended_at=None).order_by("created_at")
    return eventually(
        lambda: program.running() and asked.count() == count and list(asked.values("id", "instruction")), 40
    )


@pytest.mark.no_browser
@pytest.mark.server_settings(HANDOVER_ALLOW_PRIVATE=f"127.0.0.1:{RECEIVER}")
def test_a_workflow_resumes_from_a_webhook(cast, agent):
    cast.admin.submit("/notifications", do="webhook", url=f"http://127.0.0.1:{RECEIVER}/resume", format="standard")
    secret = cast.team.webhooks.get().secret
    with started(agent, sys.executable, EXAMPLES / "with_webhook.py", RECEIVER, WEBHOOK_SECRET=secret) as program:
        [question] = pending(agent, program)
        assert cast.server.waiters() <= 2, "only the server's own sender and demo are waiting"
        ok(cast.owner.reply(question, True))
        assert "I sent the offer." in program.result()


@pytest.mark.no_browser
def test_pydantic_ais_own_approvals_are_answered_from_the_inbox(cast, agent, site):
    refunds = (Use("refund", {"order": order, "euros": 5}) for order in ("A-1", "B-2"))
    provider = Provider(site, *refunds, Use("", "I refunded one."))
    command = [sys.executable, EXAMPLES / "with_pydantic_ai.py", "openai-chat:scripted", "Refund both orders"]
    with started(agent, *command, **provider.environment) as program:
        for order, value in {"A-1": False, "B-2": True}.items():
            [question] = pending(agent, program)
            assert order in cast.owner.page("/").text
            ok(cast.owner.submit(f"/questions/{question['id']}/reply", value=value, comment="Too late"), 204)
        assert "B-2" in (output := program.result()) and "A-1" not in output
    assert (
        "Too late" in json.dumps(provider.requests[1])
        and agent.row.tasks.get().messages.get().text == "I refunded one."
    )
