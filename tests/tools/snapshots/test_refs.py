"""A ref lasts as long as its element, and never comes to mean another."""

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
