"""No page can wedge a space. Each tool names the cause, `navigate` and `tabs` recover, and a hand-off still works."""

import pytest

from tests.support.cast import ok
from tests.support.clients.viewer import Remote
from tests.support.waiting import eventually

BUTTON = "<button id=b style='position:fixed;inset:300px 0 0' onclick='tell(`clicked`, ++presses)'>Press</button><script>presses = 0</script>"
CALLS = {
    "snapshot": {},
    "screenshot": {},
    "click": {"target": "#b"},
    "press_key": {"key": "a"},
    "read_text": {"target": "#b"},
    "wait_for": {"text": "Never"},
    "mouse_click_xy": {"x": 5, "y": 5},
}


def wedge(space, site, how):
    script = "for (;;) alert('Again')" if how == "alert loop" else "for (;;);"
    began = site.serve("")
    say_so = f"with (new XMLHttpRequest()) open('GET', '{began}', false), send()"
    space.visit(site.page(f"""{BUTTON}<button id=go onclick="{say_so}; {script}">Go</button>"""))
    # The call has to be short, because it never ends by itself. On a busy machine it may be over before it has clicked.
    eventually(lambda: space.post("tools/click", target="#go", timeout=0.5) and site.requests_to(began))
    if how == "crash":
        space.agent.server.crash_the_looping_page()
        eventually(lambda: "problem" in space.tool("tabs"))
    elif how == "alert loop":
        eventually(lambda: "keeps opening" in space.tool("handle_dialog", accept=True)["dialog"]["next_step"])


def works(space, site):
    site.forget()
    space.tool("click", target=space.ref("Press"))
    site.expect("clicked", 1)


CAUSES = {"endless loop": "endless loop", "crash": "crashed", "alert loop": "keeps opening dialogs"}


@pytest.mark.parametrize("how", CAUSES)
def test_each_tool_names_the_cause_and_navigate_recovers(runtime, space, site, how):
    wedge(space, site, how)
    for tool, args in CALLS.items():
        detail = space.failure(tool, timeout=0.1, **args)["detail"]
        assert CAUSES[how] in detail and "navigate" in detail and "snapshot" not in detail, tool
    space.visit(site.page(BUTTON))
    works(space, site)
    assert len(space.tool("tabs")["tabs"]) == 1


@pytest.mark.parametrize("how", CAUSES)
def test_tabs_recovers(space, site, how):
    wedge(space, site, how)
    assert len(space.tool("tabs", action="close")["tabs"]) == 1
    space.tool("tabs", action="new", url=site.page(BUTTON))
    works(space, site)


@pytest.mark.parametrize("how", CAUSES)
def test_a_person_can_take_the_page_leave_it_and_hand_it_back(space, site, how):
    wedge(space, site, how)
    question = space.hand_off()
    with Remote(space.cast.owner, space) as person:
        ok(space.cast.owner.claim(question))
        person.until("state", lambda state: state["input"] == "yes")
        person.send("go", url=(url := site.page(BUTTON)))
        site.loaded(url)
        person.click(600, 500)
        site.expect("clicked", 1)
    ok(space.cast.owner.answer(question))
    assert space.tool("click", target="#b")["url"] == url
    site.expect("clicked", 2)


@pytest.mark.parametrize("how", CAUSES)
def test_done_on_a_page_that_is_still_stuck_saves_the_login(cast, site, how):
    space = cast.open_space(profile="portal")
    space.visit(site.page("Signed in", Set_Cookie="session=1"))
    wedge(space, site, how)
    ok(cast.owner.answer(space.hand_off(reason="auth")))
    eventually(lambda: cast.agent.row.profiles.get().sites)
    space.visit(site.page(BUTTON))
    works(space, site)


def test_a_crash_in_a_hold_is_told_to_both_sides(runtime, space, site):
    space.visit(url := site.page("<script>onkeydown = () => setTimeout(() => { for (;;); }, 50)</script>"))
    question = space.hand_off()
    with Remote(space.cast.owner, space) as person:
        person.press("a")
        space.agent.server.crash_the_looping_page()
        assert person.until("page", lambda page: "crashed" in (page["problem"] or ""))["needs_reload"]
    ok(space.cast.owner.answer(question))
    assert f"The page at {url} crashed" in space.failure("snapshot")["detail"]


@pytest.mark.parametrize("frame", ["silent server", "half a page", "endless loop"])
def test_a_stuck_frame_leaves_the_rest_of_the_page_usable(runtime, space, cast, site, frame):
    if frame == "endless loop":  # Once a secret has been typed on its site, such a frame stops a screenshot.
        space = cast.open_space()
    source = {
        "silent server": site.stalled(),
        "half a page": site.stalled(f"<script src={site.stalled()}></script>" + " " * 2000),
        "endless loop": site.page("<script>setTimeout(() => { for (;;); })</script>", site.other),
    }[frame]
    healthy = f"<iframe srcdoc=Written sandbox></iframe><iframe></iframe><iframe src={site.page('Loaded', site.other if frame != 'endless loop' else None)}></iframe>"
    space.tool("navigate", url=site.page(f"{BUTTON}<iframe src={source}></iframe>{healthy}"), timeout=1.5)
    # The call ends by its time limit, and on a busy machine the healthy frames may still be starting then.
    eventually(lambda: "Left out: 1 of" in space.tool("snapshot", timeout=5).get("busy", ""))
    snapshot = space.tool("snapshot", timeout=5)
    assert all(word in snapshot["snapshot"] for word in ("Press", "Written", "Loaded"))
    assert "Left out: 1 of the page's frames" in snapshot["busy"]
    assert space.picture(timeout=5).shape == (720, 1280, 3) and space.text("#b") == "Press"
    ok(space.cast.owner.answer(space.hand_off()))
    space.tool("click", target="#b")
    site.expect("clicked", 1)


@pytest.mark.parametrize(
    "link",
    [
        "href=myapp://open",
        "href=mailto:a@example.com",
        "href=myapp://open target=_blank",
        "onclick='location = `myapp:x`'",
    ],
)
def test_a_link_to_an_app_is_named_and_blocks_nothing(runtime, space, site, link):
    space.visit(url := site.page(f"{BUTTON}<a {link} style=display:block;height:99px>App</a>"))
    result = space.tool("click", target="a")
    assert "tried to open an app" in result["problem"] and result["url"] == url
    space.tool("click", target="#b")
    site.expect("clicked", 1)
    question = space.hand_off()
    with Remote(space.cast.owner, space) as person:
        person.click(50, 50)
        person.until("page", lambda page: "tried to open an app" in (page["problem"] or "") and page["url"] == url)
        person.click(600, 500)
        site.expect("clicked", 2)
    ok(space.cast.owner.answer(question))
    space.tool("press_key", key="Enter")
    site.expect("clicked", 3)
