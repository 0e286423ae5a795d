"""Every browser tool, on both runtimes."""

import pytest

from handover.host.tools.reading.content import SNAPSHOT_CHARACTERS
from tests.support.cast import ok, refused


@pytest.fixture
def space(runtime, used_space):
    return used_space


def failure(space, tool, **args):
    return space.failure(tool, **args)["detail"]


def test_navigating_and_going_back(space, site):
    first = site.page("<title>First</title>")
    assert space.visit(first) == {"url": first, "title": "First", "status": 200}
    moved = site.serve("", status=302, Location=(missing := site.serve("<title>Gone</title>Gone", status=404)))
    assert space.visit(moved) == {"url": missing, "title": "Gone", "status": 404}
    assert space.tool("navigate_back") == {"url": first, "title": "First"}
    space.tool("navigate_back")
    assert "no earlier page" in failure(space, "navigate_back")


def test_a_snapshot_crosses_frames_and_shadow_roots(space, site):
    button = "<button onclick='tell(`clicked`, this.textContent)'>{}</button>".format
    frame = site.page(button("Framed"), site.other)
    shadow = f"<div><template shadowrootmode=open>{button('Shadowed')}</template></div>"
    space.visit(site.page(f"<iframe src={frame}></iframe>{shadow}"))
    for name in ("Framed", "Shadowed"):
        space.tool("click", target=space.ref(name))
        site.expect("clicked", name)
    space.tool("wait_for", text="Framed")


def test_a_long_snapshot_comes_in_parts_or_by_element(space, site):
    links = "".join(f"<li><a href=/{n} onclick='tell(`clicked`, {n}); return false'>Link {n}</a>" for n in range(2500))
    space.visit(site.page(f"<nav><button>Menu</button></nav><ul>{links}</ul>"))
    parts = [space.tool("snapshot")]
    while "next_offset" in parts[-1]:
        parts.append(space.tool("snapshot", offset=parts[-1]["next_offset"]))
    whole = "".join(part["snapshot"] for part in parts)
    assert len(parts) > 1 and max(len(part["snapshot"]) for part in parts) <= SNAPSHOT_CHARACTERS
    assert [whole.count(f'"Link {n}"') for n in range(2500)] == [1] * 2500
    space.tool("click", target=whole.rpartition("[ref=")[2].partition("]")[0])
    site.expect("clicked", 2499)
    assert "Link" not in (part := space.tool("snapshot", target="nav")["snapshot"]) and "Menu" in part


def test_a_ref_goes_stale_with_its_element_or_its_page(space, site):
    url = site.page("<button onclick=this.remove()>Once</button><button>Other</button>")
    space.visit(url)
    space.tool("click", target=(ref := space.ref("Once")))
    refused(space.post("tools/click", target=ref, timeout=1), 400, "stale_ref")
    ref = space.ref("Other")
    space.visit(url)
    refused(space.post("tools/click", target=ref), 400, "stale_ref")


def test_screenshots(space, site):
    space.visit(
        site.page(
            "<body style='margin:0;height:30000px;background:#00f'><p style='margin:0;width:40px;height:20px;background:red'>"
        )
    )
    assert space.picture().shape == (720, 1280, 3)
    assert space.picture(fullPage=True).shape[0] == 10_000
    assert space.picture(target="p").tolist() == [[[255, 0, 0]] * 40] * 20
    assert space.tool("screenshot", type="jpeg")["mime_type"] == "image/jpeg"
    assert space.value("[innerWidth, innerHeight]") == [1280, 720]
    below = site.page("<p style='margin:900px 0;width:30px;height:10px;background:lime'>", site.other)
    space.visit(site.page(f"<iframe src={below} style='margin:3000px 50px;border:0'></iframe>"))
    target = "iframe >> internal:control=enter-frame >> p"
    assert space.picture(target=target).tolist() == [[[0, 255, 0]] * 30] * 10


def test_filling_a_form(space, site):
    target = site.page("Thanks")
    space.visit(
        site.page(f"""<form method=post action={target}><input name=a value=old><input name=b type=checkbox>
        <input name=c type=radio value=yes><select name=d><option>One<option value=2>Two</select>
        <input name=e type=range><select name=f multiple><option>x<option>y<option>z</select><input name=g><button>Send</button>""")
    )
    fields = [
        ("a", "textbox", "März"),
        ("b", "checkbox", True),
        ("c", "radio", "true"),
        ("d", "combobox", "Two"),
        ("e", "slider", 70),
    ]
    space.tool("fill_form", fields=[{"target": f"[name={n}]", "name": n, "type": t, "value": v} for n, t, v in fields])
    space.tool("select_option", target="[name=f]", values=["x", "z"])
    space.tool("type", target="[name=g]", text="ab", slowly=True)
    space.tool("press_key", key="Backspace")
    assert space.tool("type", target="[name=g]", text="c", slowly=True, submit=True)["url"] == target
    assert site.requests_to(target)[0].body == b"a=M%C3%A4rz&b=on&c=yes&d=2&e=70&f=x&f=z&g=ac"


def test_pointing(space, site):
    space.visit(
        site.page("""<p id=h onmouseenter='tell(`hover`)' ondblclick='tell(`double`, event.shiftKey)'
        oncontextmenu='tell(`menu`)'>Point</p><p id=a draggable=true>A</p>
        <p id=b ondragover='return false' ondrop='tell(`dropped`)'>B</p>
        <div id=box style='height:100px;overflow:auto'><p style=height:900px></div><p style=height:3000px><p id=end>End""")
    )
    space.tool("hover", target="#h")
    space.tool("click", target="#h", doubleClick=True, modifiers=["Shift"])
    space.tool("click", target="#h", button="right")
    space.tool("drag", startTarget="#a", endTarget="#b")
    for name in ("hover", "double", "menu", "dropped"):
        site.expect(name)
    space.tool("scroll", target="#box", deltaY=120)
    space.tool("scroll", delta_y=300)
    assert space.value("[box.scrollTop, scrollY]") == [120, 300]
    space.tool("scroll", target="#end")
    assert space.value("scrollY") > 2000


def test_a_failure_says_what_to_do_and_quotes_nothing(space, site):
    space.visit(
        site.page("""<p>Twin</p><p>Twin</p><button id=off disabled>Off</button><input id=gone hidden><select><option>a</select>
        <button id=under style=position:fixed;top:300px>Under</button><div style='position:fixed;inset:280px 0 0'>Confidential</div>""")
    )
    for tool, args, cause in [
        ("click", {"target": "#nothing"}, "Nothing matches"),
        ("click", {"target": "p"}, "several elements"),
        ("click", {"target": "#off"}, "disabled"),
        ("click", {"target": "#under"}, "covers the target"),
        ("type", {"target": "#gone", "text": "Confidential"}, "not visible"),
        ("type", {"target": "#under", "text": "Confidential"}, "not that kind of field"),
        ("select_option", {"target": "select", "values": "b"}, "no such option"),
        ("fill_form", {"fields": [{"target": "#nothing", "value": "x"}]}, "At fields.0"),
        ("wait_for", {"text": "Never"}, "did not appear"),
        ("handle_dialog", {"accept": True}, "No dialog"),
    ]:
        detail = failure(space, tool, timeout=1, **args)
        assert cause in detail and "Confidential" not in detail


def test_waiting_for_text(space, site):
    space.visit(site.page("<p id=p>Loading</p><script>setTimeout(() => p.textContent = 'Ready', 500)</script>"))
    space.tool("wait_for", textGone="Loading", text="Ready")
    assert "Ready" in space.snapshot()


def test_popups_and_tabs(space, site):
    popup = site.page(
        "<title>Popup</title><button onclick='opener.postMessage(1, `*`); window.close()'>Allow</button>", site.other
    )
    main = site.page(
        f"<button onclick='window.open(`{popup}`, ``, `width=400`)'>Open</button><script>onmessage = () => tell(`in`)</script>"
    )
    space.visit(main)
    assert [tab["url"] for tab in space.tool("click", target="button")["new_tabs"]] == [popup]
    assert space.tool("tabs", action="select", index=0)["url"] == main
    assert [tab["active"] for tab in space.tool("tabs", action="select", index=1)["tabs"]] == [False, True]
    space.tool("click", target="button")
    site.expect("in")
    space.tool("wait_for", text="Open")
    assert [tab["url"] for tab in space.tool("tabs")["tabs"]] == [main]
    refused(space.post("tools/tabs", action="select", index=1), 400, "invalid")


def test_a_dialog_waits_for_the_agent(space, site):
    space.visit(
        site.page("<button onclick='tell(`answers`, [confirm(`Sure?`), prompt(`Name?`, `Nobody`)])'>Ask</button>")
    )
    dialog = space.tool("click", target="button")["dialog"]
    assert (dialog["kind"], dialog["message"], dialog["origin"]) == ("confirm", "Sure?", site.origin)
    assert "handle_dialog" in failure(space, "snapshot")
    assert space.tool("handle_dialog", accept=False)["dialog"]["kind"] == "prompt"
    assert "dialog" not in space.tool("handle_dialog", accept=True, promptText="Ada")
    site.expect("answers", [False, "Ada"])
    assert "Ask" in space.snapshot()


def test_the_agent_is_told_of_http_authentication_at_once(space, site):
    url = site.serve("Denied", status=401, WWW_Authenticate='Basic realm="Intranet"')
    dialog = space.visit(url)["dialog"]
    assert (dialog["kind"], dialog["origin"], dialog["message"]) == ("authentication", site.origin, "Intranet")
    assert "Hand off" in failure(space, "handle_dialog", accept=True)
    space.tool("handle_dialog", accept=False)
    space.tool("wait_for", text="Denied")


def test_resizing(space, site):
    space.visit(site.page("Hello"))
    try:
        space.tool("resize", width=900, height=1000)
        assert space.picture().shape == (1000, 900, 3)
    finally:
        space.tool("resize", width=1280, height=720)


def test_evaluate(space, site):
    space.visit(site.page("<p id=p>Text</p>"))
    assert space.tool("evaluate", function="(p) => [p.id, NaN, {a: undefined}]", target="p")["result"] == [
        "p",
        None,
        {"a": None},
    ]
    detail = failure(space, "evaluate", function="() => { throw new Error('at http://a.example/cb?code=X#t=Y') }")
    assert detail.endswith("at http://a.example/cb")
    assert "refers to itself" in failure(space, "evaluate", function="() => { const a = []; a.push(a); return a }")
    assert "did not respond" in failure(space, "evaluate", function="() => new Promise(() => {})", timeout=0.1)
    refused(space.post("tools/evaluate", function="() => 'x'.repeat(2e6)"), 413, "too_large")


@pytest.mark.no_browser
def test_evaluate_needs_the_script_permission(cast):
    assert "script" in refused(cast.open_space().post("tools/evaluate", function="() => 1"), 403, "forbidden")["detail"]


def test_a_batch_stops_at_its_first_failure(space, site):
    url = site.page("<input id=f>")
    calls = [{"tool": "navigate", "args": {"url": url}}, {"tool": "type", "args": {"target": "#f", "text": "one"}}]
    assert "one" in ok(space.post("batch", calls=[*calls, {"tool": "snapshot"}]))["results"][2]["snapshot"]
    site.forget()
    failing = {"tool": "click", "args": {"target": "e999"}}
    problem = refused(space.post("batch", calls=[calls[0], failing, calls[1]]), 400, "stale_ref")
    assert [result["url"] for result in problem["results"]] == [url]
    assert space.value("f.value") == ""


def test_a_bad_certificate_is_refused_with_the_cause(space, site):
    assert "ERR_CERT_AUTHORITY_INVALID" in failure(space, "navigate", url=site.page("Hello", site.untrusted))
    assert space.visit(site.page("Next"))["status"] == 200


def test_https_works_with_a_companys_own_authority(space, site):
    assert space.visit(site.page("<title>Secure</title>", site.secure))["title"] == "Secure"
