"""What MCP gives a model stays within what its provider takes."""

import base64
import json
import re

import httpx
import pytest

from agents.mcp.catalog import GROUPS
from handover.protocol.tools import TOOLS
from tests.support.cast import ok, refused
from tests.support.clients.mcp import connected
from tests.support.clients.programs import CLIENTS, NODE, started
from tests.support.pictures import as_rgb
from tests.support.sites.provider_limits import faults_of_pictures, faults_of_schema, faults_of_tool
from tests.support.waiting import becomes

COUNT_TOKENS = "console.log(require('js-tiktoken').getEncoding('o200k_base').encode(fs.readFileSync(process.argv[1], 'utf8')).length)"
EVERYTHING = ("script", "desktop", "guests", "force")


@pytest.mark.no_browser
def test_every_schema_is_one_that_anthropic_openai_and_gemini_take(cast):
    agent = cast.add_agent("able", *EVERYTHING)
    with connected(agent, query="?tools=all") as model:
        tools = [(tool.name, tool.description, tool.input_schema) for tool in model.tools().values()]
    tools += [(tool.name, tool.description, tool.parameters) for tool in TOOLS.values()]
    assert len(tools) > 90 and [fault for tool in tools for fault in faults_of_tool(*tool)] == []
    assert len(list(faults_of_schema({"type": "number", "exclusiveMinimum": 0, "x-spec-enum-id": "a"}))) == 2


@pytest.mark.no_browser
def test_the_usual_list_is_under_6000_tokens_and_the_other_groups_can_be_asked_for(agent, tmp_path):
    with connected(agent) as model:
        usual = model.tools()
        assert model.call("list_profiles")["results"] == [] and "list_profiles" not in usual
    sent = [{"name": t.name, "description": t.description, "input_schema": t.input_schema} for t in usual.values()]
    (file := tmp_path / "tools.json").write_text(json.dumps(sent, separators=(",", ":")))
    with started(agent, NODE, "-e", COUNT_TOKENS, file, cwd=CLIENTS) as counter:
        assert 3000 < int(counter.result()) < 6000
    with connected(agent, query="?tools=Pointer,%20logins") as model:
        assert model.tools().keys() - usual.keys() == {*GROUPS["pointer"], *GROUPS["logins"]}
    wrong = httpx.post(f"{agent.server.url}/mcp?tools=mouse", json={}, headers=agent.headers)
    assert "some of editing, debugging, files, pointer, logins" in refused(wrong, 400, "invalid")["detail"]


def desktop_tools_of(cast):
    agent = cast.add_agent("able", "desktop")
    with connected(agent) as model:
        over_mcp = model.tools().keys() & {"exec", "desktop_click", "request_box_help"}
    return len(over_mcp), any(tool["name"] == "exec" for tool in ok(agent.get("/tools"))["results"])


@pytest.mark.no_browser
def test_no_desktop_tool_is_offered_where_no_desktop_can_run(cast):
    assert desktop_tools_of(cast) == (0, False)


def test_the_desktop_tools_are_offered_where_one_can(cast):
    assert desktop_tools_of(cast) == (3, True)


def picture_in(result):
    assert not result.is_error, result.content
    assert list(faults_of_pictures([result.content[1].data] * 21)) == []
    return as_rgb(base64.b64decode(result.content[1].data))


def test_a_tall_page_comes_in_parts_that_join_up(used_space, site):
    bands = "".join(f"<div style='height:1000px;background:rgb({n * 20},0,0)'></div>" for n in range(5))
    used_space.visit(site.page(f"<body style=margin:0>{bands}"))
    reds, offset = [], 0
    with connected(used_space.agent) as model:
        while offset is not None:
            result = model.raw("browser_take_screenshot", space=used_space.id, fullPage=True, offset=offset)
            reds += picture_in(result)[:, 10, 0].tolist()
            offset = (more := re.search(r"next_offset: (\d+)", result.content[0].text)) and int(more[1])
    assert reds == [n * 20 for n in range(5) for _ in range(1000)]
    assert used_space.picture(fullPage=True).shape[0] == 5000


def test_a_click_lands_where_the_scaled_picture_shows_it(runtime, cast, site):
    space = cast.open_space()
    space.tool("resize", width=2560, height=1440)
    button = "<div onclick=tell('hit') style='position:fixed;left:2300px;top:1200px;width:12px;height:12px;background:#f00'></div>"
    space.visit(site.page(button))
    with connected(space.agent) as model:
        picture = picture_in(model.raw("browser_take_screenshot", space=space.id))
        assert picture.shape[0] * picture.shape[1] <= 1_150_000
        y, x = (each.mean() for each in (picture[:, :, 1] < 50).nonzero())
        model.text("browser_mouse_click_xy", space=space.id, x=x, y=y)
        site.expect("hit")
        assert "invalid: x: " in model.text("browser_mouse_click_xy", space=space.id, x=2306, y=y, fails=True)
    # After a picture at full size, coordinates are the page's own again.
    space.picture()
    space.tool("mouse_click_xy", x=2306, y=1206)
    becomes(lambda: len(site.heard("hit")), 2)
