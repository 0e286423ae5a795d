"""Printing, PDFs that a page shows, and reading a file."""

import pytest

from tests.support.cast import ok, refused
from tests.support.documents import pdf_saying
from tests.support.waiting import eventually

BILL = pdf_saying("Bill 4711", "Total 99.50")


def text_of(space, file):
    return space.tool("read_file", file=file)["text"]


def downloaded(space, result):
    [download] = result.get("downloads") or space.tool("wait_for", download=True, timeout=10)["downloads"]
    return download


def test_print_and_pdf_save_make_a_file(runtime, space, site):
    style = "<style>@media print { button { display: none } }</style>"
    space.visit(
        site.page(f"<title>Receipt 1/2</title>{style}<h1>Paid 12 euros</h1><button onclick=print()>Unseen</button>")
    )
    [printed] = space.tool("click", target="button")["downloads"]
    saved = space.tool("pdf_save", filename="../Beleg März")["file"]
    assert (printed["name"], saved["name"]) == ("Receipt 1 2.pdf", "Beleg März.pdf")
    assert [file["id"] for file in space.files()[-2:]] == [printed["id"], saved["id"]]
    for file in (printed, saved):
        assert text_of(space, file["id"]).split() == ["Paid", "12", "euros"]


@pytest.mark.parametrize("where", ["frame", "popup", "swapped page"])
def test_what_a_site_prints_and_removes_at_once(space, site, where):
    script = {
        "frame": """const f = document.body.appendChild(document.createElement('iframe'));
            f.contentDocument.write('Ticket'); f.contentDocument.close(); f.contentWindow.print(); f.remove()""",
        "popup": "const w = window.open(); w.document.write('Ticket'); w.document.close(); w.print(); w.close()",
        "swapped page": "const b = document.body, old = b.innerHTML; b.innerHTML = 'Ticket'; print(); b.innerHTML = old",
    }[where]
    space.visit(url := site.page(f"""<button onclick="{script}">Print</button>"""))
    assert text_of(space, downloaded(space, space.tool("click", target="button"))["id"]).split() == ["Ticket"]
    assert [tab["url"] for tab in space.tool("tabs")["tabs"]] == [url]


@pytest.mark.parametrize(
    "how", ["embed", "object", "iframe", "embed from another site", "blob in a frame", "blob in a tab"]
)
def test_a_pdf_that_a_page_shows_becomes_a_file(runtime, space, site, how):
    url, foreign = (site.serve(BILL, origin, Content_Type="application/pdf") for origin in (site.origin, site.other))
    show = {
        "embed": f"out.innerHTML = '<embed type=application/pdf src={url}>'",
        "object": f"out.innerHTML = '<object type=application/pdf data={url}></object>'",
        "iframe": f"out.innerHTML = '<iframe src={url}></iframe>'",
        "embed from another site": f"out.innerHTML = '<embed type=application/pdf src={foreign}>'",
        "blob in a frame": "out.innerHTML = `<iframe src=${blob}></iframe>`",
        "blob in a tab": "window.open(blob)",
    }[how]
    fetch = f"fetch('{url}').then(async (r) => tell('blob', window.blob = URL.createObjectURL(await r.blob())))"
    space.visit(site.page(f"""<button onclick="{show}">Show</button><p id=out></p><script>{fetch}</script>"""))
    eventually(lambda: site.heard("blob"))
    before = len(space.files())
    [download] = space.tool("click", target="button")["downloads"]
    assert download["name"].endswith(".pdf") and space.agent.get(f"/files/{download['id']}/content").content == BILL
    assert "Show" in (snapshot := space.snapshot()) and len(snapshot) < 1000
    assert len(space.files()) == before + 1


def test_a_pdf_that_is_embedded_from_the_start_is_reported_by_navigate(space, site):
    site.routes["/bill.pdf"] = lambda request: request.respond(BILL, Content_Type="application/pdf")
    assert [each["name"] for each in space.visit(site.page("<embed src=bill.pdf>"))["downloads"]] == ["bill.pdf"]
    assert [page.split() for page in text_of(space, "bill.pdf").split("\f")] == [["Bill", "4711"], ["Total", "99.50"]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_text_file_is_read_as_people_save_it(space, encoding):
    text = "Datum;Empfänger;Betrag\r\n01.03.2030;Müller & Söhne;12,50 €\r\n02.03.2030;Bäckerei Weiß;3,20 €\r\n"
    assert text_of(space, ok(space.upload("konto.csv", text.encode(encoding)), 201)["id"]) == text


def test_a_file_that_cannot_be_read_says_why(space):
    for content, cause in [
        (pdf_saying("Secret", password="x"), "needs a password"),
        (pdf_saying(""), "no text"),
        (BILL[:200], "damaged"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 20, "not a PDF, a spreadsheet or text"),
    ]:
        assert cause in space.failure("read_file", file=ok(space.upload("a", content), 201)["id"])["detail"]
    assert "file" in refused(space.post("tools/read_file", file="/etc/passwd"), 400, "invalid")["errors"]
