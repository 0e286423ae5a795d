"""Which lines `changes` keeps when it has no room for all, and how it shortens them."""

import itertools
import re

from handover.host.tools.changes.gathering import as_told
from handover.host.tools.changes.text.writing import Report, text_of
from handover.host.tools.memory import Known
from handover.host.tools.refs import Place
from handover.host.tools.snapshots.nodes import Node
from handover.protocol.tools import changes

ids = itertools.count()


def node(role, name="", *children, **more):
    is_operable = role in ("link", "button", "textbox", "clickable")
    return Node(role, Place("page", next(ids)), name, is_operable=is_operable, children=list(children), **more)


def outline(*tree, after=None):
    report = Report()
    report.add(changes.NEW_PAGE, list(tree))
    text = text_of(report, after or Known(), lambda _: "e1")
    return text.replace(" [ref=e1]", ""), report.known


def row(number):
    return node("row", "", f"Customer {number}", node("link", "Edit", url=f"/edit/{number}"))


def test_a_small_table_is_whole_and_a_long_one_says_where_rows_are_missing():
    links = [node("link", f"Some other page {n}") for n in range(60)]
    buttons = [each for n in range(40) for each in (node("button", f"Do thing {n}"), node("textbox", f"Field {n}"))]
    text, _ = outline(node("main", "", *links, *buttons, *map(row, range(8))))
    assert text.count("Customer") == 8
    text, _ = outline(node("main", "", *map(row, range(90)), node("button", "Export")))
    assert f'- … {90 - text.count("Customer")} more rows\n- button "Export"' in text


def test_a_row_is_never_told_empty():
    rows = [node("row", "", *(node("textbox", f"Column {n}") for n in range(20))) for _ in range(9)]
    text, _ = outline(*rows)
    assert "Column 0" in text and not re.search(r"- row$", text, re.MULTILINE)


def test_a_link_is_familiar_only_in_the_same_place_and_with_the_same_address():
    def bar():
        return node("navigation", "", node("link", "Issues", url="/issues"))

    _, known = outline(bar(), node("main", "", node("heading", "Home")))
    text, _ = outline(bar(), node("main", "", node("link", "Issues", url="/books/issues")), after=known)
    assert text == 'New page:\n- link "Issues"\nCut: 1 line.'


def test_an_outline_says_each_thing_once():
    advice = "Edit the page and press Save, but only if you can improve it."
    _, known = outline(advice)
    text, _ = outline(
        node("heading", "", node("link", "Ada", url="/ada"), marks=["level=1"]),
        "wrote to",
        node("link", "Ada", url="/ada"),
        node("link", "Export", "Export Export"),
        node("link", "Open", url="#"),
        node("link", "Open", url="#"),
        *["Jan", "Feb", "Mar"] * 5,
        node("button", "Save"),
        advice,
        after=known,
    )
    assert text.splitlines()[1:] == [
        *('- link "Ada"', "- text: wrote to | Ada", '- link "Export"', '- link "Open"', '- link "Open"', "- … 15 more"),
        *('- button "Save"', "- text: Edit the page and pres… [as before]", "Cut: 15 lines."),
    ]


def test_a_message_that_went_before_it_could_be_read_is_told():
    finding = {"kind": "message", "said": "Saved"}
    assert as_told(finding, [], str) == ["Saved [gone]"]
    assert as_told(finding, ["Saved"], str) == ["Saved"]
