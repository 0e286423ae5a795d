"""PDFs for the tests' sites to serve."""

import io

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
