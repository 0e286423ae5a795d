"""The widgets that business sites are made of, as their makers publish them. Each test asks the widget's own model."""

import re

import pytest

from tests.support.cast import ok
from tests.support.clients.programs import CLIENTS


@pytest.fixture
def npm(site):
    return site.folder(CLIENTS / "node_modules")


def refs(space):
    """By name, as a model would take them from a snapshot."""
    return dict(
        re.findall(
            r'- (?:textbox|combobox|checkbox|switch|radio|button|spinbutton) "(.*?)".*?\[ref=(\w+)\]', space.snapshot()
        )
    )


def test_element_plus(space, site, npm):
    options = "<el-option v-for='each in countries' :value=each :label=each></el-option>"
    fields = {
        "Country": f"<el-select v-model=form.country>{options}</el-select>",
        "Origin": f"<el-select v-model=form.origin filterable>{options}</el-select>",
        "Markets": f"<el-select v-model=form.markets multiple>{options}</el-select>",
        "Due": "<el-date-picker v-model=form.due format=DD.MM.YYYY value-format=YYYY-MM-DD></el-date-picker>",
        "Count": "<el-input-number v-model=form.count :max=10></el-input-number>",
        "Urgent": "<el-switch v-model=form.urgent></el-switch>",
        "": "<el-checkbox v-model=form.paid label=Paid></el-checkbox>",
    }
    items = "".join(f"<el-form-item label='{label}'>{field}</el-form-item>" for label, field in fields.items())
    space.visit(
        site.page(f"""<link rel=stylesheet href={npm}/element-plus/dist/index.css>
        <script src={npm}/vue/dist/vue.global.prod.js></script><script src={npm}/element-plus/dist/index.full.min.js></script>
        <div id=app><el-button id=edit @click="form.open = true">Edit</el-button>
        <el-dialog v-model=form.open title=Invoice><el-form>{items}</el-form>
        <el-button @click="form.open = false">Save</el-button></el-dialog></div><script>
        const form = Vue.reactive({{open: false, markets: ["Austria"]}}), countries = ["Austria", "Germany", "Switzerland"];
        Vue.createApp({{setup: () => ({{form, countries}})}}).use(ElementPlus).mount("#app")</script>""")
    )
    space.tool("click", target="#edit")
    assert "covers the target: dialog" in space.failure("click", target="#edit", timeout=0.5)["detail"]
    ref = refs(space)
    space.tool("select_option", target=ref["Country"], values="Germany")
    space.tool("select_option", target=ref["Markets"], values=["Austria", "Switzerland"])
    given = {"Origin": "Switzerland", "Due": "31.03.2027", "Urgent": True, "Paid": True, "Count": "25"}
    result = space.tool("fill_form", fields=[{"target": ref[name], "value": value} for name, value in given.items()])
    assert result["values"] == {ref["Count"]: "10"}
    assert space.value("JSON.parse(JSON.stringify(form))") == {
        "open": True,
        "country": "Germany",
        "origin": "Switzerland",
        "markets": ["Austria", "Switzerland"],
        "due": "2027-03-31",
        "urgent": True,
        "paid": True,
        "count": 10,
    }

    space.tool("click", target=ref["Due"])
    space.tool("click", target="td.available >> text='15'")
    assert space.value("form.due") == "2027-03-15"
    # What the widgets do not take, they drop when the field is left.
    fields = [{"target": ref["Origin"], "value": "Narnia"}, {"target": ref["Due"], "value": "soon"}]
    assert space.tool("fill_form", fields=fields)["values"].keys() == {ref["Origin"], ref["Due"]}
    space.tool("click", target=ref["Save"])
    space.tool("click", target="#edit")


def test_ag_grid(space, site, npm):
    space.visit(
        site.page(f"""<script src={npm}/ag-grid-community/dist/ag-grid-community.min.js></script>
        <div id=box style=width:500px;height:600px;margin-left:740px></div><script>
        const rowData = Array.from({{length: 5000}}, (_, n) => ({{invoice: `INV-${{n}}`, note: `Note ${{n}}`}}));
        const grid = agGrid.createGrid(box, {{rowData, rowHeight: 40, rowSelection: {{mode: "multiRow"}},
          columnDefs: [{{field: "invoice"}}, {{field: "note", editable: true}}]}})</script>""")
    )
    space.tool("wait_for", text="INV-1")
    assert "moved" not in space.tool("scroll", deltaY=40 * 300)
    space.tool("click", target="[row-index='305'] input[type=checkbox]")
    space.tool("click", target="text='Note 305'", doubleClick=True)
    assert "value" not in space.tool("type", target="input:focus", text="Paid late", submit=True)
    assert space.value("grid.getSelectedRows()") == [{"invoice": "INV-305", "note": "Paid late"}]


def test_inputmask_and_bootstrap_4(space, site, npm):
    def custom(kind, id, label):
        return f"""<div class="custom-control custom-{kind}"><input type={kind.replace("switch", "checkbox")} id={id}
        class=custom-control-input><label class=custom-control-label for={id}>{label}</label></div>"""

    boxes = [
        ("checkbox", "terms", "Terms"),
        ("checkbox", "row", ""),
        ("switch", "alerts", "Alerts"),
        ("radio", "card", "Card"),
    ]
    ok(space.upload("scan.txt", b"text"), 201)
    space.visit(
        site.page(f"""<link rel=stylesheet href={npm}/bootstrap/dist/css/bootstrap.min.css>
        <script src={npm}/inputmask/dist/inputmask.min.js></script><form onsubmit="sent.push(phone.value); return false">
        {"".join(custom(*each) for each in boxes)}<input id=phone><input id=day><input id=amount><button>Send</button>
        <div class=custom-file><input type=file class=custom-file-input id=scan><label class=custom-file-label for=scan>Scan</label></div>
        </form><script>const sent = []; Inputmask("(999) 999-9999").mask(phone);
        Inputmask("datetime", {{inputFormat: "dd/MM/yyyy"}}).mask(day); Inputmask("currency").mask(amount)</script>""")
    )
    for _, id, _ in boxes:
        space.tool("click", target=f"#{id}")
    space.tool("fill_form", fields=[{"target": f"#{id}", "value": False} for id in ("terms", "row")])
    space.tool("file_upload", target="#scan", paths=["scan.txt"])
    assert space.value("[terms.checked, row.checked, alerts.checked, card.checked, scan.files.length]") == [
        False,
        False,
        True,
        True,
        1,
    ]

    given = {"#phone": "5551234567", "#day": "31/03/2027", "#amount": "1250.5"}
    result = space.tool("fill_form", fields=[{"target": target, "value": value} for target, value in given.items()])
    assert result["values"] == {"#phone": "(555) 123-4567", "#amount": "1,250.50"}
    assert space.value("[phone, day, amount].map((each) => each.inputmask.unmaskedvalue())")[::2] == [
        "5551234567",
        "1250.50",
    ]
    assert space.failure("type", target="#phone", text="555765432199", submit=True)["value"] == "(555) 765-4321"
    space.tool("type", target="#phone", text="555 000 1111", submit=True)
    assert space.value("sent") == ["(555) 000-1111"]
