"""What a person takes from the way a page is drawn is in its snapshot and its text too."""

import re

from tests.support.clients.programs import CLIENTS
from tests.tools.snapshots.test_lines import without_refs

BEHIND = "position:absolute;inset:0;width:100%;height:100%;z-index:-1"
BLACK = "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'><rect width='2000' height='200'/></svg>"
WHITE_THAT_SHOWS = [
    f"<div style='{BEHIND};background:#123'></div>TEXT",
    f'<img src="{BLACK}" style="{BEHIND}">TEXT',
    f"<div style='{BEHIND}'><video style='width:100%;height:100%'></video></div><p>TEXT</p>",
    f"TEXT<canvas style='{BEHIND}'></canvas>",
    f"<svg style='{BEHIND}'><rect width=2000 height=200 /></svg>TEXT",
    f"{'<i></i>' * 40}<div><div style='{BEHIND};background:navy'></div></div><b>TEXT</b>",
    "<div class=backed></div>TEXT",
    "<div class=backed>TEXT</div>",
    "<div style='position:absolute;z-index:1'>TEXT</div><div><div style='height:30px;background:navy'></div></div>",
    "<table><col style=background:navy><tr><td>TEXT</table>",
    "<span style='text-shadow:0 0 2px black'>TEXT</span>",
    "<span style='-webkit-text-stroke:1px black'>TEXT</span>",
    "<b style='background:linear-gradient(red,blue) text'><i style=color:transparent>TEXT</i></b>",
]
WHITE_IN_DOUBT = [
    "<div style=mix-blend-mode:difference>TEXT</div>",
    "<div style=filter:invert(1)>TEXT</div>",
    "<div style='filter:drop-shadow(0 0 1px black)'>TEXT</div>",
    "<div style=backdrop-filter:brightness(0.2)>TEXT</div>",
    "<div class=opening>TEXT</div>",
    "<div style=background:navy;height:40px><div style=background:white;height:4px><br>TEXT</div></div>",
]
WHITE_ON_WHITE = [
    "TEXT",
    f"<div style='{BEHIND};background:white'></div>TEXT",
    f"<div style='{BEHIND};background:navy;opacity:0'></div>TEXT",
    "<div style='position:absolute;inset:0;background:#0008'></div>TEXT",
    "<div style='height:20px;background:navy'></div>TEXT",
]


def test_text_in_its_backgrounds_colour_is_left_out_only_if_nothing_sets_it_off(space, site):
    kinds = {"Shown": WHITE_THAT_SHOWS, "Doubted": WHITE_IN_DOUBT, "Planted": WHITE_ON_WHITE}
    boxes = "".join(
        f"<div style='position:relative;color:white;padding:30px'>{html.replace('TEXT', f'{kind}{number}.')}</div>"
        for kind, cases in kinds.items()
        for number, html in enumerate(cases)
    )
    style = f".backed::before {{ content:'';{BEHIND};background:navy }} .opening::first-line {{ color:black }}"
    space.visit(site.page(f"<!doctype html><style>{style}</style>{boxes}"))
    for read in (space.snapshot(), space.text()):
        assert re.findall(r"(?<!unseen: )Shown(\d+)", read) == [str(n) for n in range(len(WHITE_THAT_SHOWS))]
        assert re.findall(r"unseen: Doubted(\d+)", read) == [str(n) for n in range(len(WHITE_IN_DOUBT))]
        assert re.findall(r"Planted\d+", read) == []

    for scheme, shown in (("dark", "White"), ("light dark", "Dark")):
        texts = "<p style=color:white>White<p style=color:#121212>Dark"
        space.visit(site.page(f"<meta name=color-scheme content='{scheme}'>{texts}"))
        assert space.text() == shown


def test_columns_prices_and_numbers_read_as_they_are_drawn(space, site):
    space.visit(
        site.page("""<!doctype html><table><tr><th>Date<th>Debit<th>Credit<th>Balance
        <tr><td rowspan=2>1 Mar<td><td>50<td>150<tr><td>20<td><td>130<tr><td colspan=2>Sum<td>50<td>130
        <tr><td><td>1<td>2<td>3</table><p>Total $19<sup>99</sup>, 1<b>2</b> on the 1<sup>st</sup>
        <p><span style=text-decoration:line-through>$<b>50</b></span> <del>$45</del> $40
        <ol start=4><li>Four<li><p>Five<li value=9>Nine</ol><a href=/><s>$30</s> $19<sup>99</sup></a>""")
    )
    rows = ["Date|Debit|Credit|Balance", "1 Mar||50|150", "|20||130", "Sum||50|130", "|1|2|3"]
    texts = ["Total $19^99, 12 on the 1st", "[struck: $50 $45] $40", "4. Four", "5. Five", "9. Nine"]
    link = "[struck: $30] $19^99"
    assert space.text().splitlines() == [*(row.replace("|", "\t") for row in rows), *texts, link]
    assert without_refs(space.snapshot()).splitlines() == [
        "- table #",
        *(f" - row #: {row.replace('|', ' | ').strip()}" for row in rows),
        *(f"- text #: {text}" for text in texts),
        f'- link "{link}" #',
    ]


def test_controls_say_whether_they_are_blocked_and_which_row_they_are_in(space, site):
    space.visit(
        site.page("""<div><div>Order 1 <button>Cancel</button></div>
        <div><div><button>Cancel</button></div><div>Order 2</div></div><div>Not needed <button>Save</button></div></div>
        <div inert><button>Later</button></div><iframe srcdoc='<button>Inner</button>'></iframe>
        <dialog id=box><button onclick=box.close()>No</button></dialog><script>box.showModal()</script>""")
    )

    def read():
        return without_refs(space.tool("snapshot", interactive=True)["snapshot"]).replace(" [active]", "")

    assert re.findall(r'"(\w+)" \[blocked\]', read()) == ["Cancel", "Cancel", "Save", "Later", "Inner"]
    space.tool("click", target="dialog button")
    assert read().splitlines() == [
        *("- text: Order 1", '- button "Cancel" #', "- text: Order 2", '- button "Cancel" #'),
        *('- button "Save" #', '- button "Later" [blocked] #', '- button "Inner" #'),
    ]


def test_a_librarys_select_is_not_marked_as_unseen(space, site):
    npm = site.folder(CLIENTS / "node_modules")
    space.visit(
        site.page(f"""<link rel=stylesheet href={npm}/element-plus/dist/index.css>
        <script src={npm}/vue/dist/vue.global.prod.js></script><script src={npm}/element-plus/dist/index.full.min.js></script>
        <div id=app><el-select aria-label=Zone></el-select><el-select aria-label=Trap style=opacity:0></el-select></div>
        <script>Vue.createApp({{}}).use(ElementPlus).mount("#app")</script>""")
    )
    assert re.findall(r"combobox (.*) #", without_refs(space.snapshot())) == ['"Zone"', '"Trap" [unseen]']


def test_a_data_grids_plain_cells_share_their_rows_line(space, site):
    space.visit(
        site.page(f"""<script src={site.folder(CLIENTS / "node_modules")}/ag-grid-community/dist/ag-grid-community.min.js>
        </script><div id=box style=height:300px></div><script>agGrid.createGrid(box, {{rowData: [{{bill: "B-1", credit: 5}}],
        columnDefs: [{{field: "bill"}}, {{field: "debit"}}, {{field: "credit"}}]}})</script>""")
    )
    space.tool("wait_for", text="B-1")
    assert "- row #: B-1 |  | 5" in without_refs(space.snapshot())
    assert "- row #: B-1 5" in without_refs(space.tool("snapshot", interactive=True)["snapshot"])
    assert "- gridcell #: B-1" in without_refs(space.tool("find", text="B-1")["matches"][0])
