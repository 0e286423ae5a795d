"""The ways in which a page takes files, besides a plain file input. tests/browser has the person's side."""

import pytest

from tests.support.cast import ok
from tests.support.uploads import DROP_ZONE, FOLDER_INPUT, PICKER

BOTH = [["a.txt", "first"], ["b.txt", "second"]]


@pytest.fixture(autouse=True)
def files(runtime, space):
    for name, text in BOTH:
        ok(space.upload(name, text.encode()), 201)


@pytest.mark.parametrize("framed", [False, True])
def test_files_are_dropped_on_a_drop_zone(space, site, framed):
    url = site.page(DROP_ZONE, site.other)
    space.visit(site.page(f"<iframe src={url} style=margin:99px></iframe>") if framed else url)
    space.tool("drop", target=space.ref("Zone"), paths=["a.txt", "B.TXT"])
    site.expect("files", BOTH)


def test_a_drop_where_nothing_takes_it_leaves_the_page_as_it_is(space, site):
    space.visit(url := site.page("<h1>Plain</h1>"))
    assert "cannot be dropped there" in space.failure("drop", target="h1", paths=["a.txt"])["detail"]
    assert [tab["url"] for tab in space.tool("tabs")["tabs"]] == [url]


def test_show_open_file_picker(space, site):
    space.visit(site.page(PICKER))
    assert space.tool("click", target="button")["dialog"]["kind"] == "file"
    assert "uploaded" not in space.tool("file_upload", paths=[])
    site.expect("refused", "AbortError")
    assert space.tool("file_upload", target="button", paths=["a.txt", "B.TXT"])["uploaded"] == ["a.txt", "b.txt"]
    site.expect("files", BOTH)


def test_a_folder_input(space, site):
    space.visit(site.page(FOLDER_INPUT))
    space.tool("file_upload", target="input", paths=["a.txt", "b.txt"])
    site.expect("files", [["files/a.txt", "first"], ["files/b.txt", "second"]])
