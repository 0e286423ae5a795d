"""Each example, with its real and unmodified client, lives through a login with a dialog and a popup."""

import json
import shutil
import sys
from urllib.parse import quote_plus

import pytest

from tests.support.cast import ok
from tests.support.portal import CODE, PASSWORD, Portal, come_and_help
from tests.support.programs import CLIENTS, NODE, started
from tests.support.relay import Relay
from tests.support.server import ROOT, free_port
from tests.support.waiting import eventually

EXAMPLES = ROOT / "examples"
WIRETAP = free_port()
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
    assert {path.name for path in EXAMPLES.glob("*.*")} == {*OVER_CDP, *OVER_HTTP, "with_worker_loop.py", "invoices.py"}


@pytest.mark.server_settings(HANDOVER_PUBLIC_URL=f"http://127.0.0.1:{WIRETAP}")
@pytest.mark.parametrize("name", OVER_CDP)
@pytest.mark.parametrize("runtime", ["box"])
def test_a_cdp_client_keeps_its_page_and_never_hears_the_password(runtime, name, cast, server, site, tmp_path):
    agent, portal = cast.add_agent("scripted", "script"), Portal(site)
    script = shutil.copy(EXAMPLES / name, tmp_path)
    (tmp_path / "node_modules").symlink_to(CLIENTS / "node_modules")
    command = [*OVER_CDP[name], script, portal.url]
    with (
        Relay(server.port, at=WIRETAP) as wire,
        started(agent, *command, HOME=tmp_path, **QUIET_BROWSER_USE) as program,
    ):
        space = come_and_help(cast, agent, portal, program.running)
        assert "INV-2" in program.result()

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


def test_the_readmes_example(cast, agent, site):
    example = (ROOT / "README.md").read_text().partition("```python")[2].partition("```")[0]
    example = example.replace("https://portal.example.com", site.page("<h1>Invoices</h1>"))
    with started(agent, sys.executable, "-c", example) as program:
        eventually(lambda: program.running() and agent.row.spaces.filter(ownership="agentDelegatedToUser").exists())
        ok(cast.owner.answer(agent.space("invoices").control()["question"]))
        assert 'heading "Invoices"' in program.result()
