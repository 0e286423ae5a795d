"""MCP, through the official SDK's client."""

import base64
import json
import re

import httpx
import pytest

from handover.protocol.tools import TOOLS
from tests.support.cast import ok
from tests.support.clients.mcp import connected
from tests.support.documents import pdf_saying
from tests.support.sites.bank import Bank
from tests.support.sites.sign_ins import SignInSite
from tests.support.uploads import DROP_ZONE

PLAYWRIGHT_MCP = {
    *("navigate", "navigate_back", "snapshot", "take_screenshot", "click", "type", "fill_form", "select_option"),
    *("press_key", "hover", "drag", "wait_for", "tabs", "handle_dialog", "file_upload", "resize"),
}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_tools_have_the_names_that_models_know(cast, mode):
    with connected(cast.agent, mode) as model:
        tools = model.tools()
    assert {f"browser_{name}" for name in PLAYWRIGHT_MCP} <= tools.keys()
    assert {"browser_handoff", "browser_batch", "wait_for_human", "report_progress", "open_space"} <= tools.keys()
    assert not tools.keys() & {"browser_evaluate", "request_box_help", "desktop_click", "exec"}
    assert {name.removeprefix("browser_") for name, tool in tools.items() if tool.annotations.destructive_hint} == {
        *("batch", "click", "type", "fill_form", "select_option", "press_key", "drag", "file_upload", "handle_dialog"),
        *("complete_space", "finish_task", "take_over"),
    }
    assert tools["browser_hover"].annotations.destructive_hint is False  # A client takes no hint for a yes.
    assert all("space" in tool.input_schema["required"] for name, tool in tools.items() if name.startswith("browser_"))
    assert "stop, not an obstacle" in tools["browser_handoff"].description
    assert "not that it worked" in tools["wait_for_human"].description
    assert "$ref" not in json.dumps([tool.input_schema for tool in tools.values()])


def test_it_needs_a_token_and_refuses_another_sites_page(agent, server):
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    assert httpx.post(f"{server.url}/mcp", json=request).status_code == 401
    assert (
        httpx.post(f"{server.url}/mcp", json=request, headers=agent.headers | {"Origin": "https://a.test"}).status_code
        == 403
    )


def test_one_question_is_waited_for_in_rounds_and_locks_every_tool(used_space, site):
    agent, owner, here = used_space.agent, used_space.cast.owner, {"space": used_space.id}
    with connected(agent, query="?tools=all&results=json") as model:
        model.call("browser_navigate", url=site.page("<h1>Hello</h1>"), **here)
        assert 'heading "Hello"' in model.raw("browser_snapshot", **here).content[1].text
        assert model.raw("browser_take_screenshot", **here).content[1].mime_type == "image/png"
        asked = model.call("browser_handoff", instruction="Sign in", **here)
        question = asked["question"]
        assert (asked["status"], asked["url"], used_space.hand_off()["id"]) == (
            "pending",
            used_space.url,
            question["id"],
        )

        asking = ("browser_handoff", "browser_sign_in", "browser_batch")
        locked = [name for name in model.tools() if name.startswith("browser_") and name not in asking]
        assert len(locked) == sum(tool.needs != "desktop" for tool in TOOLS.values())
        for name in (*locked, "list_files", "upload_file"):
            problem = model.refusal(name, **here, **{"name": "a", "text": "a"} if name == "upload_file" else {})
            assert (problem["code"], problem["question"]["id"]) == ("user_in_control", question["id"])
        assert model.call("report_progress", text="Waiting", **here)["progress"] == "Waiting"
        waited = model.call("wait_for_human", wait=0.1, **here)
        assert (waited["status"], waited["url"]) == ("pending", used_space.url)
        # Gemini CLI stops an agent at five identical calls, so a model that does as it is told never repeats one.
        for round in range(1, 7):
            assert (waited["next_round"], waited["next_step"].endswith(f"Pass round: {round}.")) == (round, True)
            waited = model.call("wait_for_human", wait=0, round=round, **here)

        ok(owner.answer(question))  # Between two waits.
        assert model.call("wait_for_human", wait=9999, **here)["status"] == "done"
        model.call("browser_snapshot", **here)


def test_a_model_adds_a_file_gives_it_to_a_page_and_reads_it(used_space, site):
    here, encoded = {"space": used_space.id}, base64.b64encode(pdf_saying("Bill 4711")).decode()
    with connected(used_space.agent) as model:
        model.call("upload_file", name="März.csv", text=" a;ü\n", **here)
        file = model.call("upload_file", name="bill.pdf", base64=f"data:application/pdf;base64,{encoded}", **here)
        assert {"upload_file", "browser_file_upload"} <= model.tools().keys()
        assert "Bill 4711" in model.text("browser_read_file", file=file["id"], **here).splitlines()
        choosing = "<input type=file onchange=\"files[0].text().then(text => tell('chosen', text))\">"
        model.text("browser_navigate", url=site.page(DROP_ZONE + choosing), **here)
        model.text("browser_file_upload", target="input[onchange*=chosen]", paths=["März.csv"], **here)
        site.expect("chosen", " a;ü\n")
        ref = re.search(r'"Zone" \[ref=(\w+)', model.text("browser_find", text="zone", **here))[1]
        model.text("browser_drop", target=ref, paths=["März.csv"], **here)
        site.expect("files", [["März.csv", " a;ü\n"]])
        assert "base64" in model.refusal("upload_file", name="a", base64="not base64!", **here)["errors"]
        assert "text" in model.refusal("upload_file", name="a", **here)["errors"]


def test_a_model_signs_in_with_a_stored_credential_and_sees_the_saved_login(cast, agent, site):
    cast.add_credential(site.origin, password=(login := SignInSite(site)).password)
    with connected(agent) as model:
        assert model.tools()["browser_sign_in"].description.startswith("Call this first")
        assert [each["name"] for each in model.call("list_credentials")["results"]] == ["portal"]
        model.call("open_space", name="a", profile="bills")
        model.text("browser_navigate", space="a", url=login.after)
        assert model.call("browser_sign_in", space="a")["status"] == "done"
        assert "Welcome" in model.text("browser_snapshot", space="a")
        model.call("complete_space", space="a")
        assert model.call("get_profile", name="bills")["status"] == "saved"


def test_a_wait_ends_inside_a_clients_limit():
    from agents.mcp.calls import take_wait

    assert [take_wait(args) for args in ({}, {"wait": 3600}, {"wait": "5"})] == [25, 45, 5]


def test_two_spaces_on_one_connection_share_nothing(cast, agent, site):
    remembering = site.page("<script>document.title = document.cookie || 'new'; document.cookie = 'been=here'</script>")
    with connected(agent, query="?results=JSON") as model:
        titles = [model.call("browser_navigate", space=name, url=remembering)["title"] for name in ("a", "b", "a")]
        assert titles == ["new", "new", "been=here"]
        assert [space["name"] for space in model.call("list_spaces")["results"]] == ["b", "a"]
        model.call("complete_space", space="a")
        assert model.refusal("browser_navigate", space="a", url=remembering)["code"] == "space_closed"
    with connected(cast.add_agent("other")) as other:
        assert "open_space" in other.text("browser_snapshot", space="b", fails=True)


def test_a_task_is_taken_and_finished_and_mistakes_are_named(cast, agent):
    with connected(agent) as model:
        assert model.call("take_next_task", wait=0)["status"] == "pending"
        cast.owner.submit("/conversations", agent=agent.row.id, text="Find the price")
        task = model.call("take_next_task")["id"]
        assert model.call("list_messages", task=task)["results"][0]["text"] == "Find the price"
        assert model.text("browser_click", target="e1", fails=True).startswith("invalid: space: ")
        assert "status" in model.refusal("finish_task", task=task, status="great")["errors"]
        assert model.refusal("browser_fly")["code"] == "not_found"
        assert model.call("finish_task", task=task, status="done", result="€5")["status"] == "done"


def test_a_model_asks_for_a_choice_and_waits_for_a_rules_approval(cast, site):
    cast.add_rule((bank := Bank(site)).rule)
    bank.open(space := cast.open_space(agent=cast.add_agent("host", "guests")))
    with connected(space.agent) as model:
        asked = model.call("ask_human", space="main", kind="choice", instruction="Which?", choices=["A", "B"])
        id = asked["question"]["id"]
        assert asked["status"] == model.call("wait_for_human", question=id, wait=0)["status"] == "pending"
        assert "/guest/" in model.call("make_guest_link", question=id)["url"]
        ok(cast.owner.reply(asked["question"], "B"))
        assert model.call("wait_for_human", space="main")["question"]["answer"]["value"] == "B"
        spare = model.call("ask_human", task=space.task["id"], kind="text", instruction="Why?")["question"]
        assert model.call("withdraw_question", question=spare["id"])["status"] == "withdrawn"

        paused = model.text("browser_batch", space="main", calls=[{"tool": "click", "target": "#form"}] * 2)
        assert paused.startswith("Done: 1. Not run: 2.")
        approval = {"id": re.search(r'approval: id="(\w+)', paused)[1]}
        assert model.call("wait_for_human", space="main", wait=0)["question"]["id"] == approval["id"]
        ok(cast.owner.reply(approval, True))
        assert "approved" in model.call("wait_for_human", question=approval["id"])["next_step"]
    assert "Sent" in space.snapshot()
