"""Finding a line, reading exact text, closed shadow roots, a page's logs, and pointing by pixels."""

import re
import time

from tests.support.cast import ok, refused
from tests.support.clients.viewer import Remote
from tests.support.pictures import difference


def closed_root(html):
    script = f"document.currentScript.parentNode.attachShadow({{mode: 'closed'}}).innerHTML = {html!r}"
    return f"<div><script>{script}</script><i>Slotted</i></div>"


def test_find_gives_the_matching_lines_with_refs_that_work(space, site):
    rows = "".join(f"<li><a href=# onclick='tell(`row`, {n})'>Invoice {n}</a>" for n in range(1500))
    space.visit(site.page(f"<nav aria-label=Invoices><ul>{rows}</ul></nav>"))
    [match] = space.tool("find", text="INVOICE  1499")["matches"]
    assert 'navigation "Invoices"' in match and len(match) < 200
    space.tool("click", target=re.search(r'1499" \[ref=(\w+)', match)[1])
    site.expect("row", 1499)
    assert len(space.tool("find", regex=r'/invoice 7\d"/i')["matches"]) == 10
    many = space.tool("find", text="link")
    assert len(many["matches"]) + many["more_matches"] == 1500
    assert space.tool("find", text="Receipt")["matches"] == []
    assert "regex" in refused(space.post("tools/find", regex="(["), 400, "invalid")["errors"]


def test_read_text_keeps_lines_and_columns(space, site):
    printed = "   name  total\n0   Ada   12.5\n\n1  Zoë    3.0"
    long = "word\n" * 20_000
    space.visit(
        site.page(f"""<pre>{printed}</pre><table><tr><th>Name<th>Note<th>Total<tr><td>Ada<td><td> 12 <b>€</b></table>
        <div id=d><p>One
        line<br>Two</p><p hidden>Unseen</p><input value=typed></div><p id=long style=white-space:pre>{long}""")
    )
    assert space.text("pre") == printed
    assert space.text("table") == "Name\tNote\tTotal\nAda\t\t12 €"
    assert space.text("#d") == "One line\nTwo\ntyped"
    first = space.tool("read_text", target="#long")
    assert first["text"] + space.tool("read_text", target="#long", offset=first["next_offset"])["text"] == long


def test_what_is_in_a_closed_shadow_root_is_read_and_worked(runtime, space, site):
    inside = "<button onclick='tell(`clicked`, true)'>Inside</button><input aria-label=Note oninput='tell(`note`, value)'><slot></slot>"
    url = site.page(closed_root(inside))
    space.visit(url)
    assert "Slotted" in space.snapshot() and "Inside" in space.text()
    space.tool("click", target=space.ref("Inside"))
    site.expect("clicked")
    assert space.value("document.querySelector('div').shadowRoot") is None
    space.visit(site.page(f"<iframe src={site.page(closed_root(inside), site.other)}></iframe>"))
    space.tool("type", target=space.ref("Note"), text="framed")
    site.expect("note", "framed")
    space.visit(url)
    space.tool("type", target="input", text="by selector")
    site.expect("note", "by selector")


def test_a_secret_in_a_closed_shadow_root_is_masked(space, site):
    style = "<style>input { font: 20px monospace; caret-color: transparent; border: 1px solid; outline: 0; border-radius: 0 }</style>"
    field = f"{style}<input autocomplete=one-time-code oninput='tell(`code`, value); document.title = value'>"
    url, pictures = site.page(closed_root(field)), []
    for code in ("914273", "550811"):
        space.visit(url)
        question = space.hand_off()
        with Remote(space.cast.owner, space) as person:
            person.click(50, 20)
            person.type(code)
        site.expect("code", code)
        ok(space.cast.owner.answer(question))
        read = [space.tool("snapshot"), space.text()]
        assert "[hidden]" in read[0]["snapshot"] and code not in str(read)
        pictures.append(space.picture())
    assert not difference(*pictures)


def test_the_logs_have_the_agents_own_turn_and_no_bodies(space, site):
    api, gone = site.serve("Private body", status=500), f"{site.origin}/gone.png"
    script = f"""console.warn("Loaded", {{rows: 2}}); fetch("{api}", {{method: "POST", body: "Sent body"}});
        onkeydown = () => {{ console.log("While held"); fetch("/while-held").then(() => tell("fetched")) }}; missing()"""
    space.visit(page := site.page(f"<img src={gone}><script>{script}</script>"))
    warning, error = space.tool("console_messages")["messages"]
    assert warning == {"level": "warning", "text": "Loaded {rows: 2}"}
    assert error["level"] == "error" and "missing is not defined" in error["text"]
    requests = space.tool("network_requests")["requests"]
    assert requests[0] == {"method": "GET", "url": page, "type": "document", "status": 200}
    assert {"method": "POST", "url": api, "type": "fetch", "status": 500} in requests
    assert [each["status"] for each in requests if each["url"] == gone] == [404] and "body" not in str(requests)

    question = space.hand_off()
    with Remote(space.cast.owner, space) as person:
        person.press("a")
        site.expect("fetched")
    ok(space.cast.owner.answer(question))
    assert "held" not in str([space.tool("console_messages"), space.tool("network_requests")])


def test_the_pointer_goes_to_the_pixels_of_a_screenshot(runtime, space, site):
    script = """for (const type of ["pointerdown", "pointerup", "dblclick", "contextmenu"])
        addEventListener(type, (event) => { tell(type, [event.clientX, event.clientY]); event.preventDefault() });
        onpointermove = (event) => tell(event.buttons ? "dragged" : "moved", [event.clientX, event.clientY])"""
    space.visit(site.page(f"<canvas width=1200 height=3000></canvas><script>{script}</script>"))
    space.tool("scroll", deltaY=500)
    space.tool("mouse_move_xy", x=11, y=12)
    site.expect("moved", [11, 12])
    space.tool("mouse_drag_xy", startX=100, startY=110, endX=700, endY=400)
    site.expect("pointerup", [700, 400])
    assert site.heard("pointerdown") == [[100, 110]] and len(site.heard("dragged")) > 2
    space.tool("mouse_click_xy", x=30, y=40, clickCount=2)
    site.expect("dblclick", [30, 40])
    space.tool("mouse_click_xy", x=50, y=60, button="right")
    site.expect("contextmenu", [50, 60])
    assert "1280 by 720" in refused(space.post("tools/mouse_click_xy", x=5, y=900), 400, "invalid")["detail"]


def test_a_web_address_in_place_of_a_file_is_pointed_to_navigate(space, site):
    assert "Open it with navigate" in refused(space.post("tools/read_file", file=site.origin), 400, "invalid")["detail"]


def test_the_parts_of_a_long_snapshot_are_of_one_moment_until_the_agent_acts(space, site):
    rows = f"<p>{'x' * 500}" * 130
    ticking = "<p id=last></p><script>setInterval(() => last.textContent = `Tick ${Date.now()}`, 5)</script>"
    space.visit(site.page(f"<input id=f>{rows}<button onclick=tell('ok')>OK</button>{ticking}"))

    def read_on_after(interlude):
        offset = space.tool("snapshot")["next_offset"]
        read_at = int(time.time() * 1000)
        interlude()
        rest = space.tool("snapshot", offset=offset)["snapshot"]
        return rest, int(re.search(r"Tick (\d+)", rest)[1]) <= read_at

    rest, is_the_same = read_on_after(lambda: time.sleep(0.1))
    assert is_the_same
    space.tool("click", target=re.search(r'"OK" \[ref=(\w+)', rest)[1])
    site.expect("ok")
    assert not read_on_after(lambda: space.tool("press_key", key="Tab"))[1]
