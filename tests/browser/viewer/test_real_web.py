"""The person's side of uploads, permissions, paper, and pages that hang or crash."""

import pytest
from playwright.sync_api import expect

from tests.support.clients.desk import PHONE
from tests.support.documents import pdf_saying
from tests.support.uploads import DROP_ZONE, FOLDER_INPUT, PICKER

pytestmark = pytest.mark.parametrize("runtime", ["box"])


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "Belege/März").mkdir(parents=True)
    (tmp_path / "Belege/a.txt").write_text("first")
    (tmp_path / "Belege/März/b.txt").write_text("second")
    return tmp_path / "Belege"


def test_a_file_that_is_dropped_on_the_picture_reaches_the_drop_zone(hold, site, folder):
    desk = hold(DROP_ZONE)

    def drop(*point):
        x, y = desk.at(*point)
        data = {"items": [], "files": [str(folder / "a.txt")], "dragOperationsMask": 1}
        for type in ("dragEnter", "dragOver", "drop"):
            desk.cdp.send("Input.dispatchDragEvent", {"type": type, "x": x, "y": y, "data": data})

    drop(900, 500)
    expect(desk.viewer).to_contain_text("Files cannot be dropped there")
    drop(100, 60)
    site.expect("files", [["a.txt", "first"]])


@pytest.mark.parametrize("page", ["picker", "folder"])
def test_a_file_picker_and_a_folder_input(hold, site, folder, page):
    desk = hold(PICKER if page == "picker" else FOLDER_INPUT)
    with desk.page.expect_file_chooser() as chooser:
        desk.click(30, 10)
    chooser.value.set_files(folder / "a.txt" if page == "picker" else folder)
    both = [["Belege/März/b.txt", "second"], ["Belege/a.txt", "first"]]
    site.expect("files", [["a.txt", "first"]] if page == "picker" else both)


def test_a_request_for_a_permission_is_the_persons_to_answer(hold, site):
    ask = "navigator.requestMIDIAccess().catch((error) => tell('midi', error.name))"
    desk = hold(f"<script>onclick = () => {ask}; onkeydown = () => tell('key')</script>", **PHONE)
    desk.has_picture(780)
    desk.tap(200, 200)
    expect(desk.viewer.get_by_role("dialog")).to_contain_text(f"{site.origin} asks for a permission")
    expect(desk.button("Allow")).not_to_be_focused()
    desk.button("Block").tap()
    site.expect("midi", "NotAllowedError")


def test_a_person_sees_a_pdf_in_their_own_browser(hold, site):
    bill = site.serve(content := pdf_saying("Bill 4711"), Content_Type="application/pdf")
    desk = hold(f"<script>onclick = () => document.body.innerHTML = '<iframe src={bill}></iframe>'</script>")
    desk.click(600, 600)
    with desk.context.expect_event("response", lambda response: response.url.endswith("/view")) as shown:
        desk.button("View").click()
    assert shown.value.headers["content-type"] == "application/pdf"
    assert shown.value.headers["content-disposition"].startswith("inline")
    link = desk.page.get_by_role("link", name="View").last
    expect(link).to_have_js_property("href", shown.value.url)  # Until its line has come, the last is an earlier file's.
    assert desk.context.request.get(shown.value.url).body() == content


@pytest.mark.parametrize(("how", "said"), [("hang", "not responding"), ("crash", "This page crashed")])
def test_a_page_that_stops_in_a_hold_says_so_and_can_be_reloaded(hold, site, used_space, how, said):
    desk = hold(
        "<html style=background:lime><script>onkeydown = () => { for (;;); }; onclick = () => tell('clicked')</script>"
    )
    desk.click(600, 600)
    desk.keyboard.press("a")
    if how == "crash":
        used_space.agent.server.crash_the_looping_page()
    expect(desk.viewer.locator(".cover")).to_contain_text(said)
    site.forget()
    desk.button("Reload the page").click()
    site.loaded(site.origin)
    desk.ready()
    desk.sees(600, 600, (0, 255, 0))
    desk.click(600, 600)
    site.expect("clicked")
    desk.done()
    assert "problem" not in used_space.tool("snapshot")
