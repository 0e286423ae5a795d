"""Downloads and uploads."""

import hashlib
import os

import pytest

from handover.models import File
from handover.protocol import limits
from tests.support.cast import ok, refused
from tests.support.clients.viewer import Remote
from tests.support.waiting import becomes

PDF = b"%PDF-1.4\n1 0 obj<<>>endobj\ntrailer<<>>\n%%EOF"


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def test_every_kind_of_download_is_kept_with_its_hash(runtime, cast, space, site):
    def attached(content, name):
        return site.serve(
            content, Content_Type="application/octet-stream", Content_Disposition=f"attachment; filename={name}"
        )

    large = os.urandom(3_000_000)
    space.visit(
        site.page(f"""<a id=held href={attached(b"held", "held.txt")} style='position:fixed;inset:600px 0 0'>Held</a>
        <a id=one href={attached(large, "same.bin")}>1</a> <a id=two target=_blank href={attached(b"two", "same.bin")}>2</a>
        <a id=pdf href={site.serve(PDF, Content_Type="application/pdf")}>3</a>
        <a id=blob download="Rechnung März.csv">4</a><script>blob.href = URL.createObjectURL(new Blob(["blob"]))</script>
        <form method=post action={attached(b"posted", "posted.html")}><button id=post>5</button></form>""")
    )
    [told] = space.tool("click", target="#one")["downloads"]
    assert told.items() >= {"name": "same.bin", "state": "done", "size": len(large), "sha256": sha256(large)}.items()
    for target in ("#pdf", "#blob", "#post"):
        assert [download["state"] for download in space.tool("click", target=target)["downloads"]] == ["done"]
    space.tool("click", target="#two")
    becomes(lambda: len(space.files()), 5)
    assert space.visit(attached(b"direct", "direct.txt"))["downloads"][-1]["name"] == "direct.txt"
    question = space.hand_off()
    with Remote(cast.owner, space) as person:
        person.click(600, 650)
        assert person.until("notice")["text"] == "Downloaded held.txt."
    ok(cast.owner.answer(question))
    ok(space.post("complete"))

    files, contents = space.files(), [large, PDF, b"blob", b"posted", b"two", b"direct", b"held"]
    assert [file["sha256"] for file in files] == [sha256(content) for content in contents]
    assert (files[0]["name"], files[2]["name"], files[4]["name"]) == ("same.bin", "Rechnung März.csv", "same.bin")
    for file, content in zip(files, contents, strict=True):
        for response in (cast.agent.get(f"/files/{file['id']}/content"), cast.viewer.page(f"/files/{file['id']}")):
            assert response.content == content
            assert response.headers["content-disposition"].startswith("attachment")
            assert response.headers["content-type"] == "application/octet-stream"
    assert "Rechnung März.csv" in cast.owner.page(f"/conversations/{space.conversation}").text
    assert cast.outsider.page(f"/files/{files[0]['id']}").status_code == 404
    refused(cast.add_agent("other").get(f"/files/{files[0]['id']}/content"), 404, "not_found")


def test_a_tool_uploads_only_the_files_of_its_own_space(runtime, used_space, space, site):
    content, target = os.urandom(600_000), site.page("Thanks")
    file = ok(space.upload("Rechnung März.pdf", content), 201)
    assert (file["name"], file["size"], file["sha256"]) == ("Rechnung März.pdf", len(content), sha256(content))
    form = f"<form method=post enctype=multipart/form-data action={target}><input type=file name=f onchange=form.submit() %s></form>"

    space.visit(site.page(form % ""))
    assert space.tool("click", target="input")["dialog"]["kind"] == "file"
    foreign = ok(used_space.upload("foreign.txt", b"x"), 201)
    for path in ("/etc/passwd", "../../handover.sqlite3", foreign["id"], "foreign.txt"):
        refused(space.post("tools/file_upload", paths=[path]), 400, "invalid")
    space.tool("file_upload", paths=[file["id"]])
    site.loaded(target)

    space.visit(site.page(form % "hidden"))
    space.tool("file_upload", paths=["Rechnung März.pdf"], target="input")
    becomes(lambda: len(site.requests_to(target)), 2)
    for request in site.requests_to(target):
        assert content in request.body and 'filename="Rechnung März.pdf"'.encode() in request.body


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("../../x.txt", "x.txt"),
        ("C:\\Users\\a\\y.txt", "y.txt"),
        ("gpj\u202e.exe", "gpj.exe"),
        ("é" * 200 + ".pdf", "é" * 98 + ".pdf"),
    ],
    ids=["path", "windows", "reversed", "long"],
)
@pytest.mark.both_databases
def test_a_files_name_is_only_a_name(shared_space, given, kept):
    assert ok(shared_space.upload(given, b""), 201)["name"] == kept


@pytest.mark.both_databases
def test_a_file_and_a_space_have_limits(space, site):
    refused(space.upload("large", bytes(limits.FILE_BYTES + 1)), 413, "too_large")

    def endless(request):
        request.respond(Content_Type="application/zip", Content_Length=limits.FILE_BYTES * 10)
        while True:
            request.wfile.write(bytes(1 << 16))

    [download] = space.visit(site.route(endless))["downloads"]
    assert (download["state"], download["error"]) == ("failed", "A file may have 100 MiB.")

    File.objects.filter(pk=ok(space.upload("first", b"x"), 201)["id"]).update(size=limits.SPACE_FILE_BYTES)
    assert "A space may have" in refused(space.upload("second", b"x"), 413, "too_large")["detail"]
    assert "A space may have" in space.visit(site.serve("x", Content_Type="application/zip"))["downloads"][0]["error"]
    assert len(space.files()) == len(list((space.agent.server.folder / "files" / space.id).iterdir())) == 1


def test_only_the_holder_may_give_the_page_a_file(used_space):
    cast = used_space.cast
    ok(cast.owner.claim(used_space.hand_off()))
    url = f"{cast.server.url}/spaces/{used_space.id}/files"
    statuses = [person.http.post(url, files={"file": ("a", b"a")}).status_code for person in (cast.admin, cast.owner)]
    assert statuses == [403, 201]
