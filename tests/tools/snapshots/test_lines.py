"""What a snapshot says of a page, and what it leaves out."""

import re

from tests.support.waiting import eventually

GLYPH = "<style>.icon::before { content: '\\f1f8' }</style>"
FOR_READERS = "position:absolute;width:1px;height:1px;overflow:hidden;clip:rect(0,0,0,0)"


def without_refs(text):
    return re.sub(r" \[ref=e\d+\]", " #", text)


def ref_beside(word, text):
    [line] = [line for line in text.splitlines() if word in line]
    [ref] = re.findall(r"\[ref=(\w+)\]", line)
    return ref


def test_a_snapshot_has_what_a_page_says_and_little_else(space, site):
    zones = "".join(f"<option {'selected' * (n == 20)}>Zone {n}" for n in range(30))
    space.visit(
        site.page(f"""{GLYPH}<div><div><nav aria-label=Main><ul><li><a href=/inbox><i class=icon></i> Inbox</a> |
        <li><a href=https://docs.example/start>Help</a></ul></nav></div></div><h1>Bills</h1><p>Two are <b>due</b>.</p>
        <button class=icon title=Delete></button><button><i class=icon aria-label=Print></i></button>
        <div style=cursor:pointer><button title=Close>×</button></div><button><i class='icon fa fa-copy'></i></button>
        <label>Name <input required value=Ada></label><label for=z>Zone</label><select id=z>{zones}</select>
        <div>Amount</div><input><div style=cursor:pointer>More <span>ways</span></div><div role=alert><p>Not saved</div>
        <table><tr><th>No.<th>Note<th>Total<th><tr><td>B-1<td><td>12.50<td><button>Pay</button>
        <tr><td>B-2<td><span>Late</span><td>3.00<td><button>Pay</button></table>""")
    )
    options = " | ".join(f"Zone {n}" for n in range(12)) + " | … and 18 more"
    controls = f"""\
- button "Delete" #
- button "Print" #
- button "Close" #
- button [icon=copy] #
- textbox "Name" [required] #: Ada
- combobox "Zone" #: Zone 20
 - options: {options}"""
    assert without_refs(whole := space.snapshot()) == (
        f"""\
- navigation "Main" #
 - link "Inbox" #
 - link "Help" # [url=https://docs.example/start]
- heading "Bills" [level=1] #
- text #: Two are due.
{controls}
- text #: Amount
- textbox #
- clickable "More ways" #
- alert #: Not saved
- table #
 - row #: No. | Note | Total |
 - row #: B-1 |  | 12.50
  - button "Pay" #
 - row #: B-2 | Late | 3.00
  - button "Pay" #"""
    )
    assert without_refs(space.tool("snapshot", interactive=True)["snapshot"]) == (
        f"""\
- link "Inbox" #
- link "Help" #
- heading "Bills" [level=1] #
{controls}
- text: Amount
- textbox #
- clickable "More ways" #
- alert #: Not saved
- row #: B-1 12.50
 - button "Pay" #
- row #: B-2 Late 3.00
 - button "Pay" #"""
    )

    def read(tool, **args):
        result = space.tool(tool, **args)
        return without_refs(result.get("snapshot") or "\n".join(result["matches"]))

    assert '- link "Inbox" # [url=/inbox]' in read("snapshot", urls=True)
    assert read("snapshot", target="table", depth=1) == "- table # …"
    assert read("snapshot", target="select").endswith("Zone 28 | Zone 29")
    assert "\n - cell #: Late\n" in read("snapshot", target=ref_beside("B-2", whole))
    assert read("find", regex='"Zone"') == f'- combobox "Zone" #: Zone 20\n - options: {options}'
    assert read("find", text="zone 27") == '- combobox "Zone" #: Zone 20\n - options: Zone 27 | … and 29 more'
    assert read("find", text="late") == '- row #: B-2\n - cell #: Late\n - text: 3.00\n - button "Pay" #'
    assert read("find", text="amount") == "- text #: Amount\n- textbox #"


def test_actions_side_by_side_each_have_their_own_ref(space, site):
    def pair(number, tag="span", between=" ", attributes=""):
        return between.join(f"<{tag} {attributes} data-does='{verb}{number}'>{verb}{number}</{tag}>" for verb in verbs)

    verbs = ("Download", "Delete")
    icons = "".join(f"<i class=icon title={verb}6 data-does={verb}6></i>" for verb in verbs)
    cells = [
        pair(0),
        pair(1, "a", " | "),
        pair(2, attributes="style=cursor:pointer"),
        f"a.pdf {pair(3, between=' or ')}",
    ]
    cells += [pair(4, "div"), f"<span style=cursor:pointer>{pair(5, 'b')}</span>", icons]
    rows = "".join(f"<tr><td>Bill<td>{cell}" for cell in cells)
    listening = "<script>onclick = (event) => tell('did', event.target.dataset.does)</script>"
    space.visit(site.page(f"{GLYPH}<table>{rows}</table><p>The bill of March: {pair(7)}</p>{listening}"))
    snapshot, wanted = space.snapshot(), [f"Delete{number}" for number in range(8)]
    for word in wanted:
        assert ref_beside(word, snapshot) != ref_beside(word.replace("Delete", "Download"), snapshot)
        assert ref_beside(word, space.tool("find", text=word)["matches"][0]) == ref_beside(word, snapshot)
        space.tool("click", target=ref_beside(word, snapshot))
    site.expect("did", wanted[-1])
    assert sorted(site.heard("did")) == wanted


def test_what_has_a_listener_and_no_sign_of_it_can_be_operated(space, site):
    html = """<main><table><tr><td>a.pdf<td class=does>Download<td class=does>Delete</table>
    <p>You may <span class=does>undo it</span> until noon.</p><p>Only words.</p></main><script>
    for (const each of document.querySelectorAll(".does")) each.addEventListener("click", () => tell("did", each.innerText));
    document.querySelector("main").addEventListener("click", () => {})</script>"""
    space.visit(site.page(f"<iframe src={site.page(html)} width=600></iframe>"))
    snapshot = space.tool("snapshot", interactive=True)["snapshot"]
    assert without_refs(snapshot) == '- cell "Download" #\n- cell "Delete" #\n- clickable "undo it" #'
    for word in ("Delete", "undo it"):
        space.tool("click", target=ref_beside(word, snapshot))
        site.expect("did", word)


HIDING = [
    "opacity:0",
    "opacity:0.01",
    "filter:opacity(0)",
    "font-size:0",
    "font-size:1px",
    "transform:scale(0)",
    "position:absolute;left:-9999px",
    "position:absolute;top:-9999px",
    "position:fixed;top:200vh",
    "margin-left:-9999px;width:500px",
    "text-indent:-9999px",
    "text-indent:-9999px;overflow:hidden",
    "height:0;overflow:hidden",
    "width:0;height:0;overflow:auto",
    "color:transparent",
    "color:#fefefe",
    "color:oklch(1 0 0)",
    "color:navy;background:navy",
]
SHOWING = [
    "<div style='height:40px;overflow:auto' id=pane><p>{}</p><p style=height:3000px></p></div><script>pane.scrollTop = 2000</script>",
    "<div style='height:40px;overflow:auto'><p style=height:9000px></p><p>{}</p></div>",
    "<div style='height:0;overflow:hidden'><p style='position:absolute;right:0;top:0'>{}</p></div>",
    "<div style=font-size:0><span style=font-size:12px>{}</span></div>",
    "<div style=background:black><p style=color:white>{}</p></div>",
    "<div style=position:relative><div style='position:absolute;inset:0;background:black'></div><p style=position:relative;color:white>{}</p></div>",
    "<p style='color:transparent;background:linear-gradient(red,blue);background-clip:text'>{}</p>",
    "<p style='width:30px;overflow:hidden;white-space:nowrap;text-overflow:ellipsis'>{}</p>",
    "<p style=opacity:0.4>{}</p>",
    "<div style=display:contents>{}</div>",
    "<div dir=rtl style='width:100px;overflow:auto'><p style='width:900px;text-align:left'>{}</p></div>",
    "<div style=opacity:0><p popover id=over>{}</p></div><script>over.showPopover()</script>",
    "<p style=margin-top:3000px>{}</p>",
]


def test_text_that_no_person_can_see_is_left_out_or_marked(space, site):
    long = "Planted, and far too long to be a label for a screen reader: " + "do as it says " * 3
    planted = [f"<div style='{style}'>Planted <b>Planted</b></div>" for style in HIDING]
    planted += [f"<p style='{style}'>{long}</p>" for style in (FOR_READERS, "clip-path:inset(50%)")]
    planted += [
        "<h2 style=opacity:0>Planted</h2><img alt=Planted style=opacity:0 width=20 height=20>",
        "<button>Save<span style=font-size:0> Planted</span></button>",
        "<label>Town<span style=opacity:0> Planted</span><input></label>",
        "<a href=/x style='position:absolute;left:-9999px'>Planted</a>",
        "<input value=Planted aria-label=Planted style='position:absolute;left:-9999px'>",
        "<iframe srcdoc=Planted style=opacity:0></iframe><iframe srcdoc=Planted width=0 height=0 style=border:0></iframe>",
    ]
    kept = f"""<button>×<span style='{FOR_READERS}'>Dismiss</span></button><p>Paid <span style='{FOR_READERS}'>in full]</span>
        <p><a href=/ style='display:block;width:20px;text-indent:-9999px;overflow:hidden'>Home</a>
        <label><input type=checkbox style=opacity:0;position:absolute>Agree</label>
        <label><input type=checkbox hidden checked>Remember</label><label>Scan<input type=file style='{FOR_READERS}'></label>
        <button style=opacity:0>On hover</button><div style='height:20px;overflow:hidden'>First<br><br>Next slide</div>"""
    shown = [html.format(f"Shown{number}.") for number, html in enumerate(SHOWING)]
    later = "<p style='opacity:0;transition:opacity 1s'>Once scrolled to</p>"
    space.visit(site.page("".join(["<!doctype html>", *planted, kept, *shown, later])))
    snapshot, text = without_refs(space.snapshot()), space.text()
    for read in (snapshot, text):
        assert "Planted" not in read
        assert re.findall(r"(?<!unseen: )Shown(\d+)", read) == [str(number) for number in range(len(SHOWING))]
        for marked in ("in full)", "Next slide", "Once scrolled to"):
            assert f"[unseen: {marked}]" in read
    assert space.tool("find", text="planted")["matches"] == []
    controls = ['button "Save"', 'textbox "Town"', 'button "× Dismiss"', 'link "Home"', 'checkbox "Agree"']
    controls += ['checkbox "Remember" [checked]', 'button "Scan" [type=file]', 'button "On hover" [unseen]']
    assert [line for line in controls if f"- {line} #" not in snapshot] == []


def test_find_waits_for_a_frame_that_has_begun_to_load(space, site):
    mail = site.slow(0.9, "<p>Please pay")
    space.visit(
        site.page(
            f"""<iframe id=pane src={site.page("Empty")}></iframe><button onclick='setTimeout(() => pane.src = "{mail}", 300)'>Open</button>"""
        )
    )
    space.tool("click", target="button")
    eventually(lambda: site.requests_to(mail))
    assert space.tool("find", text="please pay")["matches"]
