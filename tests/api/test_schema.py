"""The OpenAPI schema tells the truth: schemathesis finds no 500 and no mismatch."""

import os
import re

import httpx
import pytest
import schemathesis
from django.core.management import call_command
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from handover.actions.spaces import spaces
from handover.models import Space
from handover.protocol.tools import TOOLS
from tests.support.cast import ok
from tests.support.replays import add_steps

pytestmark = pytest.mark.both_databases

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 12))
# These change the state that others need, so they come last, in this order.
LAST = (
    *("withdraw_question", "hand_off", "box_help", "sign_in", "claim_question", "answer_question", "take_over"),
    *("reopen_space", "complete_space", "finish_task"),
)


def test_the_schema_is_valid_and_has_every_tool(server, tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", str(tmp_path / "schema.yml"))
    paths = httpx.get(f"{server.url}/api/v1/schema").json()["paths"]
    assert all(operation["description"] for methods in paths.values() for operation in methods.values())
    assert {path.rpartition("/")[2] for path in paths if "/tools/" in path} == set(TOOLS)


def fuzz(operation, caller, id, first, always, well_formed):
    """Send made-up requests, and return their statuses. `first` and `always` replace fields of their bodies."""
    statuses, path = [], dict.fromkeys(re.findall(r"{(\w+)}", operation.path), id)
    query = {"wait": 0} if "wait" in operation.query else None
    # Made-up keys are mostly refused or used twice, which would keep the rest of the request from being read.
    headers = None if operation.path.endswith("/messages") else caller.headers | {"Idempotency-Key": "none"}
    counts = {schemathesis.GenerationMode.POSITIVE: well_formed}
    if operation.body or "limit" in operation.query:
        counts[schemathesis.GenerationMode.NEGATIVE] = EXAMPLES // 2

    for mode, count in counts.items():

        @settings(max_examples=count, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy(mode, path_parameters=path, query=query, headers=headers))
        def send(case):
            if headers:
                del case.headers["Idempotency-Key"]
            if isinstance(case.body, dict):
                case.body |= always if statuses else always | first
            response = case.call_and_validate(headers=caller.headers, checks=CHECKS, timeout=60)
            statuses.append(response.status_code)

        send()
    return statuses


def test_schemathesis_reaches_every_operation_and_finds_nothing(cast, server, site):
    agent = cast.add_agent("fuzzed", "script", "force", "guests")
    space, page = cast.open_space(agent=agent), site.page("<input id=f><select><option>a</select>Welcome")
    space.visit(page)
    agent.import_login("portal")
    # Whatever address is made up is refused before any look-up.
    assert cast.admin.submit("/network", allow=site.origin).status_code == 302
    ids = {
        "spaces": space.id,
        "tasks": space.task["id"],
        "questions": agent.ask(space.task, "text")["id"],
        "files": ok(space.upload("a.txt", b"a"), 201)["id"],
        "steps": add_steps(space, 1)[0].id,
        "profiles": "portal",
    }
    agent.row.save(update_fields=["replay"])  # It is off again, since a picture of each step would be slow.
    first = {
        "check_profile": {"url": page, "signed_in": {"text": "Welcome"}},
        "reply_to_question": {"value": "March"},
        "batch": {"calls": [{"tool": "snapshot"}]},
        "read_file": {"file": ids["files"]},
        **{name: {"target": "#f"} for name, tool in TOOLS.items() if "target" in tool.args.model_fields},
    }
    always = {name: {"timeout": 0.2} for name in TOOLS} | {"wait_for": {"timeout": 0.2, "time": 0}}
    always["open_space"] = {"name": "main"}

    schema = schemathesis.openapi.from_url(f"{server.url}/api/v1/schema")
    operations = {each.ok().definition.raw["operationId"]: each.ok() for each in schema.get_all_operations()}
    never_reached = {}
    for name in (*(name for name in operations if name not in LAST), *LAST):
        if name == "withdraw_question":
            ids["questions"] = agent.ask(space.task, "text")["id"]
        if name == "claim_question":
            ids["questions"] = space.control()["question"]["id"]
            always["answer_question"] = {"task_id": space.task["id"], "question_id": ids["questions"]}
        if name == "reopen_space":
            spaces.lose_space(space=Space.objects.get(pk=space.id), why="It is to be reopened.")
        if name == "complete_space":
            ids["spaces"] = "main"
        operation = operations[name]
        caller = cast.owner if operation.tags == ["people"] else agent
        id = ids.get(operation.path.split("/")[3])
        well_formed = max(1, EXAMPLES // 12) if name == "check_profile" else EXAMPLES // 2  # Each starts a browser.
        statuses = fuzz(operation, caller, id, first.get(name, {}), always.get(name, {}), well_formed)
        # A tool's space is found before its arguments are read. Other bodies are checked before the ids in them.
        if set(statuses) <= ({401, 404} if name in TOOLS else {400, 401, 404}):
            never_reached[name] = statuses
    assert never_reached == {}
