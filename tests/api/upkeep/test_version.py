"""There is one version, and it is shown wherever somebody would look."""

import subprocess
import sys

import pytest

from handover.version import VERSION
from tests.support.cast import ok
from tests.support.servers.cluster import TOKEN
from tests.support.servers.server import ROOT, handover

pytestmark = pytest.mark.no_browser


def test_both_commands_print_it():
    client = [sys.executable, "-m", "handover_browser", "--version"]
    printed = subprocess.check_output(client, cwd=ROOT / "client", text=True)
    assert handover("--version").stdout == printed == f"{VERSION}\n"


def test_the_server_shows_it(server, cast, agent):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "0"}}
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    mcp = agent.http.post(f"{server.url}/mcp", json=request, headers={"Accept": "application/json, text/event-stream"})
    assert ok(mcp)["result"]["serverInfo"]["version"] == ok(agent.get("/schema"))["info"]["version"] == VERSION
    metrics = agent.http.get(f"{server.url}/metrics", headers={"Authorization": f"Bearer {TOKEN}"})
    assert f'handover_info{{version="{VERSION}"}}' in metrics.text
    assert f"Version {VERSION}" in cast.admin.page("/admin/").text


def test_the_doctor_says_whose_settings_it_reads(server):
    said = handover("doctor", HANDOVER_CHROMIUM="/no/such").stdout
    assert said.startswith(f"Handover {VERSION}, with the settings of this shell.\nA server is running")
