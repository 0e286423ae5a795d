"""The OpenAPI schema tells the truth: schemathesis finds no 500 and no mismatch."""

import os
import subprocess
import sys

import httpx
import pytest

from handover.protocol.tools import TOOLS
from tests.support.servers.server import handover

pytestmark = pytest.mark.both_databases

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_the_schema_is_valid_and_has_every_tool(server, tmp_path):
    result = handover("spectacular", "--validate", "--fail-on-warn", "--file", str(tmp_path / "schema.yml"))
    assert result.returncode == 0, result.stderr
    paths = httpx.get(f"{server.url}/api/v1/schema").json()["paths"]
    assert {path.rpartition("/")[2] for path in paths if "/tools/" in path} == set(TOOLS)


def test_schemathesis_finds_nothing(cast, server, site, tmp_path):
    agent = cast.add_agent("fuzzed", "script", "force")
    space = cast.open_space(agent=agent)
    space.visit(site.page("<input id=f><select><option>a</select>"))
    file = space.upload("a.txt", b"a").json()
    other = cast.open_space("other", agent=agent)
    question = other.hand_off()
    # Whatever address is made up is refused before any look-up.
    assert cast.admin.submit("/network", allow=site.origin).status_code == 302

    def operations(pattern, **parameters):
        values = ", ".join(f'"{name}" = {value!r}' for name, value in parameters.items())
        return f"[[operations]]\ninclude-path-regex = '{pattern}'\nparameters = {{ {values}, \"query.wait\" = 0 }}\n"

    config = tmp_path / "schemathesis.toml"
    config.write_text(
        operations("/(tools|batch|files$|control)", space=space.id, **{"body.timeout": 0.2, "body.time": 0})
        + operations("/(hand-off|box-help|take-over|complete)", space=other.id)
        + operations("/spaces/.space.$", space=space.id)
        + operations("/finish", id=agent.task()["id"])
        + operations("/tasks/", id=space.task["id"])
        + operations("/questions/", id=question["id"])
        + operations("/files/", id=file["id"])
        + operations("/spaces$", **{"body.name": "main"})
    )
    command = [
        sys.executable,
        "-m",
        "schemathesis.cli",
        "--config-file",
        str(config),
        "run",
        f"{server.url}/api/v1/schema",
    ]
    command += ["--checks", CHECKS, "--phases", "fuzzing", "--seed", "1", "--generation-database", "none"]
    command += ["--max-examples", os.environ.get("FUZZ_EXAMPLES", "12"), "--request-timeout", "60", "--no-color"]
    command += ["--header", f"Authorization: Bearer {agent.token}", "--suppress-health-check", "all"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=900)
    assert result.returncode == 0, result.stdout[-6000:] + result.stderr[-2000:]
    assert agent.row.tasks.count() > 3, "the made-up requests never reached the API"
