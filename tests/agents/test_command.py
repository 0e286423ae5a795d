"""handover-browser, as a coding agent runs it."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from handover_browser import commands
from handover_browser.arguments import calls_in, parse, plain

from handover.actions.spaces.spaces import lose_space
from handover.protocol.tools import TOOLS
from tests.support.cast import ok
from tests.support.servers.server import ROOT, free_port
from tests.support.sites.bank import Bank


class Shell:
    def __init__(self, agent, folder, **environment):
        self.folder = folder
        settings = {"HANDOVER_URL": agent.server.url, "HANDOVER_TOKEN": agent.token, "PYTHONPATH": str(ROOT / "client")}
        self.environment = os.environ | settings | environment

    def __call__(self, line, code=0, input=""):
        command = [sys.executable, "-m", "handover_browser", *shlex.split(line)]
        done = subprocess.run(
            command, cwd=self.folder, env=self.environment, input=input, capture_output=True, text=True, timeout=90
        )
        assert done.returncode == code and "Traceback" not in done.stderr, done.stdout + done.stderr
        return done.stdout + done.stderr

    def follow(self, printed, code=0):
        """Run the next step as it was printed."""
        return self(re.fullmatch(r"(?s).*Run: handover-browser ([^\n]+)\n", printed)[1], code)

    def saved(self, line):
        return self.folder / re.search(r'saved_as"?: "?([^"\n]+)', self(line))[1]


@pytest.fixture
def run(agent, tmp_path):
    return Shell(agent, tmp_path)


def test_the_skills_commands_run_as_written(cast, agent, site, run):
    skill = run("skill")
    assert skill.startswith("---\nname: handover-browser\ndescription: ")
    assert "Done is no proof of a login" in skill and "Never ask for a password" in skill
    invoice = site.serve("March: 12", Content_Disposition='attachment; filename="March.txt"')
    portal = site.page(
        f"<form onsubmit=\"tell('searched', q.value); return false\"><input name=q aria-label=Search></form><a href={invoice}>Download</a>"
    )
    printed = {}
    for line in re.findall(r"^handover-browser (.+)", skill, re.M):
        if line.endswith(" wait"):
            asked = json.loads(run(f"{line} --timeout 0 --json", code=3))
            ok(cast.admin.reply(asked, "April") if asked["kind"] == "choice" else cast.admin.answer(asked))
        printed[line.split()[2]] = run(line.replace("https://portal.example.com", portal))
    assert site.heard("searched") == ["March", "March 2027"] and "Download" in printed["navigate"]
    assert len(printed) == 12 and "April" in printed["wait"] and agent.server.url in printed["hand-off"]
    assert sorted(each.name for each in (run.folder / "handover-files").iterdir()) == ["March.txt", "screenshot.png"]
    assert agent.space("work").get()["state"] == "closed"


def test_it_has_every_tool_and_knows_which_options_take_no_value_a_list_or_json():
    assert commands.TOOLS.keys() == TOOLS.keys()
    for name, tool in TOOLS.items():
        listed = tool.parameters["properties"]
        properties = {plain(option): shape.get("anyOf", [shape])[0] for option, shape in listed.items()}
        assert {plain(each).rstrip(".") for each in commands.TOOLS[name].positions} <= properties.keys(), name
        for option, shape in properties.items():
            is_json = "object" in (shape.get("type"), shape.get("items", {}).get("type"))
            assert (option in commands.SWITCHES) == (shape.get("type") == "boolean"), (name, option)
            assert (option in commands.OBJECTS) == is_json, (name, option)
            assert (option in commands.LISTS) == (shape.get("type") == "array" and not is_json), (name, option)


@pytest.mark.no_browser
def test_it_has_every_route_of_an_agents(agent):
    def shape(path):
        return re.sub(r"{\w+}", "{}", path.removeprefix("/api/v1"))

    routes = {
        (method.upper(), shape(path)) for path, each in ok(agent.get("/schema"))["paths"].items() for method in each
    }
    for_people = {("POST", path) for path in ("/answers", "/questions/{}/claim", "/questions/{}/reply")}
    assert routes - for_people == {(each.method, shape(each.path)) for each in commands.COMMANDS.values()}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Browser_Navigate a.example --space=b", ("navigate", {"space": "b", "url": "a.example"})),
        ("type --submit e1 -- --not-an-option", ("type", {"submit": True, "target": "e1", "text": "--not-an-option"})),
        ("type --target e1 007", ("type", {"target": "e1", "text": "007"})),
        ("scroll -300", ("scroll", {"deltaY": "-300"})),
        ("select-option e2 A B", ("select_option", {"target": "e2", "values": ["A", "B"]})),
        ("screenshot --full-page=false", ("screenshot", {"full_page": "false"})),
    ],
)
def test_a_line_is_read_as_it_is_meant(line, expected):
    assert parse(line.split()) == expected


def test_a_batchs_steps_are_read_as_command_lines_or_as_json():
    typing, clicking = (
        {"tool": "type", "args": {"target": "#a", "text": "it's\ntwo"}},
        {"tool": "click", "args": {"target": "e2"}},
    )
    assert calls_in(['type #a "it\'s\ntwo"', "click e2"]) == [typing, clicking]
    assert calls_in(['\ntype #a "it\'s\ntwo"\r\n\nclick e2\n']) == calls_in([json.dumps([typing, clicking])])


def test_actions_report_their_changes_alone_or_in_a_batch(used_space, site, tmp_path):
    run = Shell(used_space.agent, tmp_path, HANDOVER_SPACE=used_space.id)
    page = site.page(
        "<button onclick=\"said.textContent = 'Saved ' + ++window.n\">Save</button><p id=said role=alert><script>n = 0</script>"
    )
    printed = run("batch", input=f"navigate {page}\nclick button\nscreenshot\nclick e999\nclick button", code=1)
    assert all(
        each in printed for each in ("Step 4 of 5 (click) failed", "Saved 1", "saved_as: handover-files/screenshot.png")
    )
    assert "Nothing was done" in run("batch 'click button' complete", code=2)
    assert run("click button --no-changes") == "ok\n"
    result = json.loads(run("click button --json"))
    assert result["url"] == page and "Saved 3" in result["changes"]
    [result] = json.loads(run("""batch '[{"tool": "read_text", "args": {"target": "p"}}]' --json"""))["results"]
    assert result["text"] == "Saved 3"
    printed = run("fetch " + site.page("<meta charset=utf-8><body>" + "請求書 " * 5000 + "End"))
    assert len(printed.encode()) < 30_000 and "End" in (tmp_path / printed.split()[-1].rstrip("]")).read_text()


@pytest.mark.no_browser
def test_each_next_step_runs_as_printed(cast, agent, run):
    here = "--space 'tax return'"
    run.follow(run(f"{here} snapshot", code=1))
    run(f"{here} complete")
    run(f"{here} open --profile portal")
    space = agent.space("tax return")
    assert "results: none" in run.follow(run(f"{here} download missing.pdf", code=1))

    waits = [run(f"{here} hand-off 'Please sign in'"), run(f"{here} snapshot", code=3)]
    waits.append(run(f"{here} wait --timeout 0", code=3))
    ok(cast.admin.answer(space.control()["question"]))
    assert len({each.splitlines()[-1] for each in waits}) == 1 and "status: done" in run.follow(waits[0])

    run(f"{here} complete")
    assert "profile: portal" in run.follow(run(f"--space {space.id} snapshot", code=1))
    run(f"{here} complete --keep")
    locked = run(f"{here} snapshot", code=3)
    ok(cast.admin.press(agent.space("tax return"), "give"), 204)
    assert "agent_has_control: true" in run.follow(locked)
    lose_space(space=agent.row.spaces.get(state="open"), why="It crashed.", may_still_run=True)
    assert "state: open" in run.follow(run(f"{here} snapshot", code=1))
    assert "Exit codes" in run.follow(run("clik", code=2))


def test_the_exit_code_tells_a_person_from_an_error(used_space, site, tmp_path):
    run, owner = Shell(used_space.agent, tmp_path, HANDOVER_SPACE=used_space.id), used_space.cast.owner
    run(f"navigate {site.page('<h1>Hello</h1>')}")
    assert "stale_ref" in run("click e99", code=1)
    assert "There is no command" in run("clik e1", code=2) and "quotes" in run("find two words", code=2)
    run("hand-off 'Please sign in'")
    assert "Do not retry" in run("snapshot", code=3)
    assert json.loads(run("snapshot --json", code=3))["code"] == "user_in_control"
    assert "status: pending" in run("wait --timeout 0.1", code=3)
    ok(owner.answer(used_space.control()["question"]))
    assert "status: done" in run("wait") and '- heading "Hello"' in run("snapshot")
    asked = json.loads(run("ask approval 'May I?' --json"))
    ok(owner.reply(asked, False))
    run(f"wait {asked['id']}", code=4)


def test_a_request_that_waits_for_a_yes_is_a_persons(cast, site, run):
    cast.add_rule((bank := Bank(site)).rule)
    run(f"navigate {bank.page}")
    paused = run("click '#form'", code=3)
    ok(cast.admin.reply(json.loads(run("wait --timeout 0 --json", code=3)), False))
    run.follow(paused, code=4)
    assert bank.received() == []


def test_files_go_in_and_come_out_and_a_page_names_no_path(used_space, site, tmp_path):
    run = Shell(used_space.agent, tmp_path, HANDOVER_SPACE=used_space.id)
    (tmp_path / "März 1.csv").write_bytes(content := b"a;\xfc\r\n")
    run("upload 'März 1.csv'")
    first, second = (run.saved("download 'März 1.csv' --out got") for _ in range(2))
    assert (first.name, second.name, second.read_bytes()) == ("März 1.csv", "März 1-2.csv", content)
    assert "No such file" in run("upload missing.csv", code=1)
    link = site.serve("x", Content_Disposition='attachment; filename="../../.profile"')
    run("navigate " + site.page(f"<a href={link}>Get</a><p>\x1b[2Jred"))
    saved = run.saved("click a")
    assert saved.parent == tmp_path / "handover-files" and not saved.name.startswith(".")
    assert "\x1b" not in run("read-text p") and Path(run.saved("pdf-save")).read_bytes().startswith(b"%PDF")


@pytest.mark.no_browser
def test_a_wrong_setting_is_named(agent, site, tmp_path):
    assert "Set HANDOVER_TOKEN" in Shell(agent, tmp_path, HANDOVER_TOKEN="")("spaces", code=2)
    assert "token is unknown" in Shell(agent, tmp_path, HANDOVER_TOKEN="wrong")("spaces", code=1)
    assert "Write it like" in Shell(agent, tmp_path, HANDOVER_URL=f"localhost:{free_port()}")("spaces", code=2)
    assert "No Handover server answers" in Shell(agent, tmp_path, HANDOVER_URL=site.origin)("spaces", code=1)
    assert "--submit" in Shell(agent, tmp_path)("type --help") and "Exit codes" in Shell(agent, tmp_path)("--help")
