"""`read_file` on statements and spreadsheets, as sites send them."""

from tests.support.cast import ok, refused
from tests.support.documents import xlsx_with

# Nothing but the declaration can tell this from Windows-1252, in which it says "¤" and "¦".
LINE = "Šek;-4,20 €\r\n"


def read(space, file, **args):
    result = space.tool("read_file", file=file, **args)
    return result["text"], result.get("encoding")


def test_a_download_is_read_in_the_charset_that_its_site_declared(space, site):
    headers = {"Content_Type": 'text/csv; Charset="ISO-8859-15"', "Content_Disposition": "attachment; filename=a.csv"}
    url = site.serve(LINE.encode("iso-8859-15"), **headers)
    redirect = site.serve("", status=302, Location=url)
    blob = "window.URL.createObjectURL(new Blob(['Šek;-4,20 €\\r\\n'], {type: 'text/csv; charset=windows-1252'}))"
    ways = {
        "link": f"<a id=link href={url}#top>a</a>",
        "download": f"<a id=download download href={url}>a</a>",
        "redirect": f"<a id=redirect download href={redirect}>a</a>",
        "popup": f"<a id=popup target=_blank href={redirect}>a</a>",
        "frame": f"<iframe name=f></iframe><a id=frame target=f href={url}>a</a>",
        "form": f"<form method=post action={url}><button id=form>a</button></form>",
        "script": f"""<a id=script download href=# onclick="this.href = {blob}">a</a>""",
    }
    space.visit(site.page("".join(ways.values())))
    found = {}
    for way in ways:
        result = space.tool("click", target=f"#{way}")
        [download] = result.get("downloads") or space.tool("wait_for", download=True)["downloads"]
        [stored] = [file for file in space.files() if file["id"] == download["id"]]
        found[way] = (*read(space, download["id"]), stored["charset"])
    assert found == dict.fromkeys(ways, (LINE, "iso8859-15", "iso8859-15")) | {"script": (LINE, "utf-8", "")}


def test_a_wrong_declaration_is_pointed_out_and_encoding_overrides_it(space):
    upload = {"file": ("a.csv", LINE.encode("cp1252"), "text/csv; charset=utf-8")}
    file = ok(space.agent.http.post(f"{space.path}/files", files=upload), 201)["id"]
    result = space.tool("read_file", file=file)
    assert result["encoding"] == "utf-8" and "not valid in utf-8" in result["warning"]
    for spelling in ("windows-1252", " Windows 1252 ", "CP1252", "latin1"):
        assert read(space, file, encoding=spelling) == (LINE, "cp1252")
    for name in ("klingon", "zlib", "unicode_escape", "\0"):
        assert "encoding" in refused(space.post("tools/read_file", file=file, encoding=name), 400, "invalid")["errors"]


def test_a_spreadsheet_is_read_and_one_that_is_too_large_harms_nothing(space):
    far = ok(space.upload("far.xlsx", xlsx_with({"A1": 1, "XFD1048576": 2})), 201)["id"]
    assert "far from the others" in space.failure("read_file", file=far)["detail"]
    ok(space.upload("near.xlsx", xlsx_with({"A1": 1, "B3": 2.5})), 201)
    assert read(space, "near.xlsx") == ("# Sheet: Data\n1\n\n\t2.5\n", None)
