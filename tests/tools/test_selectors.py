"""Targets and searches as a model writes them, from what a snapshot has shown it."""

import re

PAGE = """<style>.icon::before { content: "\\f1f8" }</style>
<button class=icon onclick="tell('pressed', 1)">Delete</button><button>Delete all</button>
<a href=# onclick="tell('pressed', 2)"><img alt=Export width=9 height=9> Export</a>
<button onclick="tell('pressed', 3)">Don’t pay (1/2) [x] 'now' >></button>
<span style=position:absolute;left:-9999px>Media</span><span style=cursor:pointer onclick="tell('pressed', 4)">Media</span>
<input name=q onclick="tell('pressed', 5)"><p>Twice</p><p>Twice</p>"""


def test_a_name_that_is_copied_from_a_snapshot_finds_its_element(space, site):
    space.visit(site.page(PAGE))
    targets = {
        'role=button[name="Delete"]': 1,
        "role=link[name='Export']": 2,
        'button "Delete" >> nth=0': 1,
        """button "Don’t pay (1/2) [x] 'now' >>\"""": 3,
        "text=Media": 4,
        'input[name="q"]': 5,
        'clickable "Media"': 4,
    }
    for target in targets:
        space.tool("click", target=target)
    site.expect("pressed", 4)
    assert site.heard("pressed") == list(targets.values())
    assert "several elements: 2" in space.failure("click", target="text=Twice")["detail"]


def test_a_search_is_for_words_and_a_rows_snapshot_keeps_long_lists_short(space, site):
    select = f"<select>{''.join(f'<option>Kind {n}' for n in range(40))}</select>"
    links = "".join(f"<td><a href=#>Edit Bob {n}</a>" for n in range(9))
    space.visit(site.page(f"<table><tr><td>Ada<td>{select}<tr>{links}</table>"))
    found = "\n".join(space.tool("find", text="bob")["matches"])
    assert "combobox" not in found and re.findall(r"Bob (\d)", found) == list("012345678")
    assert len(space.tool("find", text="combobox")["matches"]) == 1
    assert "and 28 more" in space.tool("snapshot", target="tr >> nth=0")["snapshot"]
    assert "Kind 39" in space.tool("snapshot", target="select")["snapshot"]
