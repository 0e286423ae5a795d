"""Text files and spreadsheets. XlsxWriter, xlwt, odfpy and msoffcrypto-tool wrote the files in this folder."""

import io
import zipfile
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal

from handover.lib.documents import reading, spreadsheet
from handover.lib.documents.converting import UnreadableError
from handover.lib.documents.decoding import charset_in, decode
from tests.support.documents import xlsx_with, zipped

HERE = Path(__file__).parent
GERMAN = "Datum;Name;Betrag\r\n01.03.2027;Groß;-4,20 €\r\n"
STATEMENT = (
    "# Sheet: März\nDatum\tText\tBetrag\tKonto\n2027-03-01\tGroß €\t-4.2\t00123\n\n"
    '2027-03-02 14:30:00\t"Two\nlines"\t0.3\t4915112345678\n09:05:00\t\t0.0000001\tTRUE\n'
    "\f# Sheet: Empty\n\f# Sheet: Sum\n\n\t950\n"
)


def read(data, name="a", charset=""):
    with start_blocking_portal() as portal:  # This thread's loop may belong to Playwright's sync API.
        return portal.call(reading.read, io.BytesIO(data), name, charset)


def test_text_with_no_declared_charset_is_recognised():
    for text, encoding in [
        (GERMAN, "cp1252"),
        ("Date,Payee,Amount\r\n01/03/2027,Rent,£950\r\n", "cp1252"),
        ("a;b;1\n" * 40_000 + "Müller;-4,20 €\n", "cp1252"),
        ("Data;Tytuł;Kwota\n01.03.2027;Opłata za prąd, Łódź;-120,00 zł\n", "cp1250"),
        ("日付,摘要,金額\n2027/03/01,家賃,95000\n", "cp932"),
        *((GERMAN, each) for each in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32")),
        ('<?xml version="1.0" encoding="ISO-8859-15"?><a>€</a>', "iso-8859-15"),
        ("", "utf-8"),
    ]:
        assert read(text.encode(encoding)).text == text, encoding
    assert decode(b"\xfe\xff" + GERMAN.encode("utf-16-be")).text == GERMAN


def test_a_declared_charset_counts_unless_it_is_unknown_or_a_byte_order_mark_says_otherwise():
    for declared, saved_as in [("ISO-8859-1", "cp1252"), ("'cp858'", "cp858"), ("binary", "utf-8"), ("", "utf-8")]:
        assert decode(GERMAN.encode(saved_as), charset_in(f"text/csv;charset={declared}")) == (GERMAN, saved_as)
    assert decode(GERMAN.encode("utf-8-sig"), "cp1252").text == GERMAN
    with pytest.raises(UnreadableError, match="not a PDF"):
        read(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", charset="utf-8")


@pytest.mark.parametrize("ending", ["xlsx", "xls", "ods"])
def test_each_kind_of_spreadsheet_gives_the_same_text(ending):
    assert read((HERE / f"statement.{ending}").read_bytes()) == (STATEMENT, "")


def test_formulas_give_their_results_and_a_hidden_sheet_is_marked():
    text = spreadsheet.text_of((HERE / "formulas.xlsx").read_bytes())
    assert text == "# Sheet: Sums\n3\t#DIV/0!\t36:00:00\n\f# Sheet: Notes (hidden)\nx\n\f# Sheet: Chart\n"


def test_a_banks_xls_may_be_html_or_csv():
    html = "<meta charset=windows-1252><table><tr><th>Text<th>Soll<th>Haben<tr><td>Groß<td><td>4,20 €</table>"
    assert read(html.encode("cp1252"), "Umsatz.XLS").text.strip() == "Text\tSoll\tHaben\nGroß\t\t4,20 €"
    assert read(html.encode("cp1252"), "page.html").text == html
    assert read(GERMAN.encode("cp1252"), "Umsatz.xls").text == GERMAN


def test_a_spreadsheet_that_cannot_be_read_says_why():
    bomb = io.BytesIO(xlsx_with({"A1": 1}))
    archive = zipfile.ZipFile(bomb, "a", zipfile.ZIP_DEFLATED, compresslevel=1)
    with archive, archive.open("xl/sharedStrings.xml", "w") as entry:
        for _ in range(257):
            entry.write(bytes(1 << 20))
    for data, cause in [
        ((HERE / "locked.xlsx").read_bytes(), "needs a password"),
        ((HERE / "statement.xlsx").read_bytes()[:3000], "damaged"),
        ((HERE / "statement.xls").read_bytes()[:1000], "damaged"),
        (zipped({"bill.pdf": "%PDF-"}), "such as a ZIP"),
        (bomb.getvalue(), "256 MiB"),
        (xlsx_with({"XFD1048576": 1}), "10,000,000 cells"),
        (xlsx_with({"A1": 1, "XFD1048576": 2}), "far from the others"),
        (xlsx_with({"A1": 1, "CA1048576": 2}), "far from the others"),  # This one runs out of memory.
    ]:
        with pytest.raises(UnreadableError, match=cause):
            read(data)
