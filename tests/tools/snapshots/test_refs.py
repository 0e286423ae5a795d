"""A ref lasts as long as its element, and never comes to mean another."""

import itertools
import re

from tests.support.cast import ok, refused
from tests.support.clients.viewer import Remote


def button(name):
    return f"<button onclick='tell(`pressed`, `{name}`)'>{name}</button>"


def stale(space, ref):
    problem = refused(space.post("tools/click", target=ref), 400, "stale_ref")
    assert problem["outcome"] == "not_started"
    return problem["detail"]


def test_a_ref_lasts_through_other_reads_a_new_name_and_a_popup_until_a_hand_back(space, site):
    popup = site.page(f"{button('In the popup')}<button onclick=window.close()>Close</button>")
    inner = site.page(button("Deep"))
    frame = site.page(f"<iframe src={inner}></iframe>", site.other)
    counter = "<button onclick='tell(`count`, ++this.value); textContent = `Count ${value}`' value=0>Count</button>"
    opener = f"""<button onclick='window.open("{popup}")'>Open</button>"""
    space.visit(site.page(f"<nav>{opener}</nav><main>{counter}<iframe src={frame}></iframe></main>"))
    count, deep, opens = map(space.ref, ("Count", "Deep", "Open"))
    reads = [("snapshot", {"target": "nav"}), ("snapshot", {"depth": 1}), ("find", {"text": "Open"})]
    for number, (tool, args) in enumerate(reads, 1):
        assert count not in str(space.tool(tool, **args))
        space.tool("click", target=count)
        site.expect("count", number)
    assert space.ref("Count 3") == count

    space.tool("click", target=opens)
    in_popup = space.ref("In the popup")
    assert in_popup not in (count, deep, opens) and "tab 0" in stale(space, count)
    space.tool("tabs", action="select", index=0)
    assert "tab 1" in stale(space, in_popup)
    space.tool("click", target=deep)
    site.expect("pressed", "Deep")
    space.tool("tabs", action="select", index=1)
    space.tool("click", target=in_popup)
    site.expect("pressed", "In the popup")
    space.tool("click", target=space.ref("Close"))
    space.tool("click", target=count)
    site.expect("count", 4)
    stale(space, in_popup)

    ok(space.cast.owner.answer(space.hand_off()))
    assert space.ref("Count 4") != count
    stale(space, count)


def test_a_ref_of_an_earlier_document_never_means_an_element_of_a_later_one(space, site):
    framed = site.page(f"{button('Framed')}<a href=?again>Again</a>")
    url = site.page(f"{button('Pay')}<iframe src={framed}></iframe>")
    space.visit(url)
    pay, framed = space.ref("Pay"), space.ref("Framed")
    space.tool("click", target=space.ref("Again"))
    assert space.ref("Framed") != framed and space.ref("Pay") == pay
    stale(space, framed)
    before = re.findall(r"\[ref=(\w+)\]", space.snapshot())
    space.visit(url)
    assert not set(before) & set(re.findall(r"\[ref=(\w+)\]", space.snapshot()))
    for ref in (*before, f"aria-ref={pay}", f"{pay} >> nth=0"):
        stale(space, ref)
    assert site.heard("pressed") == []


def test_a_secret_that_is_typed_after_a_popup_has_opened_is_hidden_from_selectors(space, site):
    popup = site.page("<button onclick=window.close()>Close</button>")
    field = "<input type=password autofocus oninput='copy.textContent = value; tell(`typed`, value)'><p id=copy></p>"
    space.visit(site.page(f"""{field}<a href=# onclick='window.open("{popup}")'>Help</a>"""))
    space.tool("click", target="a")
    space.tool("click", target="button")
    question = space.hand_off()
    with Remote(space.cast.owner, space) as person:
        person.click(50, 18)
        person.type("quince-marmalade")
    site.expect("typed", "quince-marmalade")
    ok(space.cast.owner.answer(question))
    assert space.text("p:has-text('hidden')") == "[hidden]"


def refs_of(space, name):
    return re.findall(rf'"{name}"[^\n]*?\[ref=(\w+)\]', space.snapshot())


def test_a_ref_is_refused_when_scrolling_to_it_fills_its_row_with_another_record(used_space, site):
    space = used_space
    url = site.page("""<div id=pane style="height:120px;overflow:auto"><div id=rows style="height:9000px;position:relative">
    </div></div><script>const done = [];
    rows.innerHTML = `<div style=position:absolute><span></span> <input aria-label=Note oninput="done.push(value)">
      <button onclick="done.push(parentNode.firstChild.innerText)">Delete</button></div>`.repeat(7);
    (pane.onscroll = () => [...rows.children].forEach((row, place) => {
      const number = Math.floor(pane.scrollTop / 30) + place;
      row.style.top = `${number * 30}px`;
      row.firstChild.innerText = `Invoice ${number}`;
    }))()</script>""")
    space.visit(url)
    problem = refused(space.post("tools/type", target=refs_of(space, "Note")[6], text="x"), 400, "stale_ref")
    assert problem["outcome"] == "not_started"
    space.visit(url)
    detail = stale(space, old := refs_of(space, "Delete")[4])
    assert "Invoice 6" in detail and space.value("done") == []
    assert old not in space.snapshot()
    space.tool("click", target=refs_of(space, "Delete")[1])
    assert space.value("done") == ["Invoice 3"]


def test_a_ref_lasts_through_changes_of_its_row_but_not_into_another_record(used_space, site):
    space = used_space
    same = [
        ("Ada|open,Bob|paid", "Ada|paid,Bob|paid"),
        ("open|Ada|12.50,paid|Bob|3.00", "late|Ada|12.50,paid|Bob|3.00"),
        ("2 minutes ago|Ada,1 hour ago|Bob", "3 minutes ago|Ada,1 hour ago|Bob"),
        ("Nails|1|$5,Glue|4|$8", "Nails|2|$10,Glue|4|$8"),
        ("1 adults,0 children", "2 adults,0 children"),
        ("Ada (open),Bob (open)", "Ada (paid)|new,Bob (open)"),
    ]
    other = [
        ("Ada|admin,Bob|admin", "Bob|admin,Cy|admin"),
        ("1|Ada,2|Bob", "1|Zoe,2|Yan"),
        ("Step 1|Ada,Step 2|Bob", "Step 1|Bob,Step 2|Cy"),
        ("Ada|admin|Rome", "Bob|admin|Rome"),
        ("Ada|Mon,Ada|Tue,Bob|Mon", "Ada|Tue,Bob|Mon,Bob|Tue"),
    ]

    def table(rows):
        cells = ("".join(f"<td>{text}</td>" for text in row.split("|")) for row in rows.split(","))
        return f"<table>{''.join(f'<tr><td><button>Go</button></td>{each}' for each in cells)}</table>"

    script = f"""const next = {[after for _, after in same + other]};
    document.querySelectorAll("table").forEach((table, at) => next[at].split(",").forEach((texts, place) => {{
      const row = table.rows[place];
      while (row.cells[1]) row.deleteCell(1);
      for (const text of texts.split("|")) row.insertCell().textContent = text;
      row.querySelector("button").textContent = "Renamed";
    }}))"""
    space.visit(site.page("".join(table(before) for before, _ in same + other)))
    refs, sizes = refs_of(space, "Go"), [before.count(",") + 1 for before, _ in same + other]
    firsts = [refs[at] for at in itertools.accumulate([0, *sizes[:-1]])]
    space.value(f"(() => {{ {script} }})()")
    codes = [space.post("tools/click", target=ref).json().get("code") for ref in firsts]
    assert codes == [None] * len(same) + ["stale_ref"] * len(other)


def test_a_batch_does_not_delete_the_record_that_moved_into_a_row(used_space, site):
    space = used_space
    item = "<li><span>{}</span> <button onclick=remove_(parentNode)>Delete</button></li>"
    space.visit(
        site.page(f"""<ul id=list>{"".join(map(item.format, ("Ada", "Bob", "Cy", "Di")))}</ul><script>
        function remove_(row) {{
          for (; row.nextSibling; row = row.nextSibling) row.firstChild.innerText = row.nextSibling.firstChild.innerText;
          row.remove();
        }}</script>""")
    )
    calls = [{"tool": "click", "args": {"target": ref}} for ref in refs_of(space, "Delete")[:2]]
    problem = refused(space.post("batch", calls=calls, changes=True), 400, "stale_ref")
    assert space.value("list.innerText.replaceAll(' Delete', '')").split() == ["Bob", "Cy", "Di"]
    space.tool("click", target=re.search(r'Cy.*"Delete" \[ref=(\w+)\]', problem["detail"])[1])
    assert space.value("list.innerText.replaceAll(' Delete', '')").split() == ["Bob", "Di"]
