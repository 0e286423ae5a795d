"""Masking, the read limit and `outcome`, for each tool in the registry. api/spaces/test_lock.py does so for the lock."""

import json

import pytest

from handover.protocol.tools import TOOLS
from tests.support.cast import ok, refused
from tests.support.clients.viewer import Remote

PASSWORD = "correct-horse-9"
PAGE = """<title>Content</title><input id=p type=password autofocus><p id=echo>Content</p><input id=f aria-label=Content>
<select><option>a<option id=option>Content</select><input id=file type=file>
<button id=b ondragover="return false" onclick="repeat()">Content</button><button>Content</button>
<script>function repeat() {
  document.title = echo.textContent = option.textContent = b.textContent = f.value = `Content ${p.value}`;
  console.log("Content", p.value, {typed: p.value});
  fetch(`/Content?p=${p.value}`);
  const href = URL.createObjectURL(new Blob([`Content ${p.value}`]));
  Object.assign(document.createElement("a"), {href, download: "notes.txt"}).click();
}</script>"""
# A call that works, for each tool. A new tool fails here until it has one. Those that leave the page come last.
CALLS = {
    "click": {"target": "#b"},
    "snapshot": {},
    "find": {"text": "Content"},
    "read_text": {"target": "body"},
    "console_messages": {},
    "network_requests": {},
    "screenshot": {},
    "pdf_save": {},
    "read_file": {"file": "notes.txt"},
    "select_text": {"target": "#echo", "text": "Content"},
    "type": {"target": "#f", "text": "a"},
    "paste": {"target": "#f", "text": "a"},
    "fill_form": {"fields": [{"target": "#f", "value": "a"}]},
    "select_option": {"target": "select", "values": "a"},
    "press_key": {"key": "Escape"},
    "hover": {"target": "#b"},
    "drag": {"startTarget": "#echo", "endTarget": "#f"},
    "scroll": {"deltaY": 1},
    "mouse_move_xy": {"x": 900, "y": 600},
    "mouse_click_xy": {"x": 900, "y": 600},
    "mouse_drag_xy": {"startX": 900, "startY": 600, "endX": 950, "endY": 600},
    "file_upload": {"target": "#file", "paths": ["notes.txt"]},
    "drop": {"target": "#b", "paths": ["notes.txt"]},
    "wait_for": {"target": "#b"},
    "resize": {"width": 1280, "height": 720},
    "tabs": {},
    "handle_dialog": {"accept": True},
    "navigate": {"url": "about:blank"},
    "navigate_back": {},
}
FAILING = [
    ("click", {"target": "button"}),
    ("select_option", {"target": "select", "values": "none", "timeout": 1}),
    *((name, args | {"target": "input, p"}) for name, args in CALLS.items() if "target" in args and name != "wait_for"),
]


def every_answer(space, *failing):
    """Each call's name, whether it should fail, and its response."""
    for name, args in [*list(CALLS.items())[:1], *FAILING, *list(CALLS.items())[1:]]:
        response = space.post(f"tools/{name}", **args, **{"changes": True} if TOOLS[name].reports_changes else {})
        if response.is_success:  # A result has the type that its tool declares, and no other field.
            assert TOOLS[name].result(**response.json()).model_dump(exclude_unset=True) == response.json(), name
        yield name, (name, args) in FAILING or name in ("handle_dialog", *failing), response


@pytest.mark.no_browser
def test_each_tool_that_needs_no_permission_has_a_call_here():
    assert CALLS.keys() == {name for name, tool in TOOLS.items() if not tool.needs}


def test_no_tool_repeats_a_secret_and_each_failure_has_an_outcome(cast, site):
    space = cast.open_space()
    space.visit(site.page(PAGE))
    question = space.hand_off()
    with Remote(cast.owner, space) as person:
        person.type(PASSWORD)
    ok(cast.owner.answer(question))
    for name, fails, response in every_answer(space, "navigate_back"):  # The page before has the password.
        assert response.is_success != fails, (name, response.text)
        assert PASSWORD not in response.text, name
        assert fails or ("changes" in response.json()) == TOOLS[name].reports_changes, name
        assert not fails or response.json()["outcome"] == "not_started", name
        if name == "pdf_save":
            printed = space.tool("read_file", file=response.json()["file"]["id"])["text"]
            # Reading the file would mask a secret that had been printed, so the mask must not be there either.
            assert "Content" in printed and "[hidden]" not in printed
        elif TOOLS[name].reads and not fails and name != "screenshot":
            assert "[hidden]" in json.dumps(response.json() | {"title": ""}), name


def test_each_read_is_counted_and_no_other_tool_says_what_is_on_the_page(agent, site):
    reads = [name for name in CALLS if TOOLS[name].reads]
    task = agent.task(read_limit=len(reads))
    space = agent.open_space(task=task["id"])
    space.visit(site.page(PAGE))
    for name, fails, response in every_answer(space):
        assert response.is_success != fails, (name, response.text)
        assert (name in reads and not fails) or "Content" not in response.text, name
        assert "changes" not in response.json(), name
    for name in reads:
        assert (
            refused(space.post(f"tools/{name}", **CALLS[name]), 403, "read_limit_reached")["outcome"] == "not_started"
        )
