"""PDFs and spreadsheets for the tests' sites to serve."""

import io
import zipfile

import pypdf
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject


def pdf_saying(*pages, password=None):
    def named(**entries):
        return DictionaryObject({NameObject(f"/{name}"): value for name, value in entries.items()})

    writer, saved = pypdf.PdfWriter(), io.BytesIO()
    font = named(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in pages:
        page, content = writer.add_blank_page(595, 842), DecodedStreamObject()
        content.set_data(f"BT /F 24 Tf 50 750 Td ({text}) Tj ET".encode())
        page[NameObject("/Resources")] = named(Font=named(F=font))
        page.replace_contents(content)
    if password:
        writer.encrypt(password)
    writer.write(saved)
    return saved.getvalue()


def zipped(files):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return saved.getvalue()


def xlsx_with(cells):
    """A workbook with one sheet, Data, from each cell's place and number."""
    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    rows = "".join(f'<row><c r="{place}"><v>{number}</v></c></row>' for place, number in cells.items())
    link = '<Relationships><Relationship Id="r1" Type="{}/{}" Target="{}"/></Relationships>'.format
    return zipped(
        {
            "_rels/.rels": link(office, "officeDocument", "xl/workbook.xml"),
            "xl/workbook.xml": f'<workbook xmlns:r="{office}"><sheets><sheet name="Data" sheetId="1" r:id="r1"/></sheets></workbook>',
            "xl/_rels/workbook.xml.rels": link(office, "worksheet", "worksheets/sheet1.xml"),
            "xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>",
        }
    )
