"""Whatever a person can operate, the tools can: styled fields, frames, and panes that scroll."""

import re

from tests.support.cast import ok

GONE = "position:absolute;opacity:0"
STYLED = {
    "under": f"<div style=position:relative><input type=checkbox id=under style={GONE};z-index:-1><label for=under style=position:relative;display:block>Under</label></div>",
    "linked": "<input type=checkbox id=linked hidden><label for=linked>I accept <a href=/terms>the terms of sale of this shop</a> too</label>",
    "far": f"<label><input type=radio id=far style={GONE};left:-9999px>Far</label>",
    "drawn": f"<div style=position:relative;width:20px;height:20px onclick='drawn.checked = !drawn.checked'><input type=checkbox id=drawn style={GONE}><ins style=position:absolute;inset:0></ins></div>",
    "tiny": f"<div style=width:40px onclick='tiny.checked = !tiny.checked'><input type=checkbox id=tiny style={GONE};width:0;height:0><div style=height:20px;cursor:pointer></div></div>",
    "below": "<p style=height:2000px></p><input type=checkbox id=below hidden><label for=below>Below</label>",
}
FILE_INPUTS = {
    # DokuWiki's is far larger than the button that clips it.
    "clipped": f"<div style='position:relative;overflow:hidden;width:90px;margin-left:900px'>Select files<input type=file id=clipped style='{GONE};right:0;top:0;font-size:118px'></div>",
    "labelled": f"<label><input type=file id=labelled style={GONE};width:1px;height:1px;z-index:-1>Attach</label>",
    "behind": f"<div style=position:relative><input type=file id=behind style={GONE};width:60px><button style=position:relative;width:99px>Attach</button></div>",
    "away": f"<input type=file id=away style={GONE};left:-9999px>",
}
OVERLAY = "<div id=veil hidden style=position:fixed;inset:0;z-index:9></div>"


def test_a_field_that_the_page_draws_itself_is_operated_unless_an_overlay_covers_it(space, site):
    ok(space.upload("styled.txt", b"text"), 201)
    url = site.page("".join([*FILE_INPUTS.values(), *STYLED.values(), OVERLAY]))
    ticked = "[...document.querySelectorAll(':checked')].map((each) => each.id)"
    space.visit(url)
    for id in STYLED:
        assert space.tool("click", target=f"#{id}")["url"] == url
    assert space.value(ticked) == list(STYLED)
    space.tool("fill_form", fields=[{"target": f"#{id}", "value": False} for id in STYLED if id != "far"])
    assert space.value(ticked) == ["far"]
    space.tool("click", target="#under", modifiers=["Control"])
    space.tool("click", target="[for=linked]")
    assert space.value(ticked) == ["under", "linked", "far"]
    for id in FILE_INPUTS:
        space.tool("file_upload", target=f"#{id}", paths=["styled.txt"])
        assert space.value(f"{id}.files[0].name") == "styled.txt"

    space.value("veil.hidden = false")
    for id in ("under", "linked", "clipped"):
        problem = space.failure("click", target=f"#{id}", timeout=0.5)
        assert "covers the target: <div#veil>" in problem["detail"] and problem["outcome"] == "not_started"


def test_a_click_lands_on_its_target_or_nowhere(space, site):
    space.visit(
        site.page("""<style>@keyframes slide { from { left: 0 } } button { position: relative }</style>
        <button id=shy onpointerover="trap.hidden = false">Shy</button><p><button id=slides style=left:300px>Slides</button>
        <p><button id=late disabled>Late</button><button id=trap hidden style=position:fixed;inset:0;width:100%>Trap</button>
        <script>const heard = []; for (const type of ["mousedown", "click"])
          addEventListener(type, ({target}) => heard.push(`${type} ${target.id} ${target.getAnimations().length}`), true)</script>""")
    )
    space.value("void (slides.style.animation = 'slide .5s linear', setTimeout(() => late.disabled = false, 900))")
    space.tool("click", target="#slides")
    space.tool("click", target="#late")
    space.failure("click", target="#shy", timeout=0.7)
    assert space.value("heard") == ["mousedown slides 0", "click slides 0", "mousedown late 0", "click late 0"]


def test_selectors_enter_frames(space, site):
    inner = site.page("<button onclick='tell(`inner`)'>Deep</button>")
    framed = site.page(
        f"<input id=card><button onclick='tell(`save`, 1)'>Save</button><iframe src={inner}></iframe>", site.other
    )
    late = site.page("<button onclick='tell(`late`)'>Late</button>", site.other)
    space.visit(
        site.page(f"""<button onclick='tell(`save`, 0)'>Save</button><iframe src={framed} width=600 height=300></iframe>
        <iframe srcdoc="<p id=parcel draggable=true>Parcel"></iframe><h1 ondragover="return false" ondrop="tell('dropped')">Bin</h1>
        <iframe style=visibility:hidden srcdoc='<input id=card>'></iframe>
        <button id=more onclick="setTimeout(() => insertAdjacentHTML('afterend', '<iframe src={late}></iframe>'), 300)">More</button>""")
    )
    space.tool("type", target="#card", text="framed")
    assert space.text("#card") == "framed" and "Save" in space.text("body")
    space.tool("click", target="text=Deep")
    site.expect("inner")
    space.tool("click", target="#more")
    space.tool("click", target="text=Late")
    site.expect("late")

    space.tool("drag", startTarget="#parcel", endTarget="h1")
    site.expect("dropped")

    space.tool("wait_for", target="text=Save")
    problem = space.failure("click", target="text=Save")
    assert "several elements: 2." in problem["detail"] and problem["outcome"] == "not_started"
    space.tool("click", target=re.findall(r"\[ref=(\w+)\]", problem["detail"])[1])
    site.expect("save", 1)
    for place in (0, 1):
        space.tool("click", target=f"text=Save >> nth={place}")
        site.expect("save", place)


def test_scroll_moves_the_pane_that_a_person_would(space, site):
    def pane(id, place):
        return f"<div id={id} style='position:absolute;overflow:auto;{place}' onscroll='tell(id, scrollTop)'><p style=height:2000px></div>"

    menu = pane("menu", "left:0;top:0;width:150px;height:700px")
    space.visit(site.page(menu + pane("rows", "right:0;top:0;width:500px;height:700px")))
    assert "moved" not in space.tool("scroll", deltaY=300)
    assert space.value("[menu.scrollTop, rows.scrollTop]") == [0, 300]
    space.tool("scroll", deltaY=9000)
    for args in ({"deltaY": 100}, {"deltaX": 100}, {"deltaY": -100, "target": "#menu"}):
        assert space.tool("scroll", **args)["moved"] is False
    assert space.value("menu.scrollTop") == 0

    framed = site.page(pane("inner", "inset:0"), site.other)
    space.visit(
        site.page(f"{menu}<iframe src={framed} style=position:absolute;right:0;width:400px;height:600px></iframe>")
    )
    site.loaded(framed)
    assert "moved" not in space.tool("scroll", deltaY=200)
    site.expect("inner", 200)

    dialog = f"<div style=position:fixed;inset:0>{pane('drawer', 'right:0;width:300px;height:100%')}</div>"
    space.visit(site.page(f"<p style=height:5000px></p>{dialog}"))
    space.tool("scroll", deltaY=200)
    assert space.value("[scrollY, drawer.scrollTop]") == [0, 200]

    rows = "<div id=table style=height:200px;width:300px;overflow:hidden onwheel='scrollTop += event.deltaY'>"
    space.visit(site.page(f"{rows}<p style=height:5000px></p></div>"))
    assert "moved" not in space.tool("scroll", deltaY=200)
    assert space.value("table.scrollTop") == 200
