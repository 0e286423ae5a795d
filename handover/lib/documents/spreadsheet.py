"""The text of an XLSX, XLS or ODS file: each sheet under its name, with a line for each row and tabs between cells."""

import csv
import io
import zipfile
from datetime import datetime, time, timedelta
from decimal import Decimal

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from handover.lib.documents.converting import UnreadableError

MAX_UNPACKED_BYTES = 256 * 1024 * 1024
MAX_CELLS = 10_000_000  # from A1 to each sheet's last row and column, empty ones included
ENCRYPTED = "EncryptedPackage".encode("utf-16-le")  # the name of the stream that holds an encrypted XLSX
TOO_WIDE = (
    f"A spreadsheet may span {MAX_CELLS:,} cells to be read here, empty ones included. This one has more, or one cell"
    " far from the others. Download it instead."
)
DIGITS = 15  # Spreadsheets show no more, which hides that 0.1 + 0.2 is 0.30000000000000004.


def text_of(data: bytes) -> str:
    try:
        if data.startswith(b"PK"):
            require_small(zipfile.ZipFile(io.BytesIO(data)))
        return "\f".join(sheets_of(CalamineWorkbook.from_filelike(io.BytesIO(data))))
    except (CalamineError, zipfile.BadZipFile) as error:
        if "Cell limit" in str(error):
            raise UnreadableError(TOO_WIDE) from None
        if ENCRYPTED in data:
            raise UnreadableError("This file needs a password.") from None
        raise UnreadableError(
            "This is a damaged or encrypted spreadsheet, or another kind of file, such as a ZIP or a Word document."
            " Download it instead."
        ) from None


def require_small(archive: zipfile.ZipFile) -> None:
    if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise UnreadableError(
            f"A spreadsheet may unpack to {MAX_UNPACKED_BYTES >> 20} MiB to be read here. Download it instead."
        )


def sheets_of(workbook: CalamineWorkbook) -> list[str]:
    sheets, cells = [], 0
    for index, about in enumerate(workbook.sheets_metadata):
        text = io.StringIO()
        text.write(f"# Sheet: {about.name}{'' if about.visible == SheetVisibleEnum.Visible else ' (hidden)'}\n")
        has_cells = about.typ == SheetTypeEnum.WorkSheet
        if has_cells and (end := (sheet := workbook.get_sheet_by_index(index, load_merged_cells=False)).end):
            cells += (end[0] + 1) * (end[1] + 1)
            if cells > MAX_CELLS:
                raise UnreadableError(TOO_WIDE)
            rows = map(row_of, sheet.to_python(skip_empty_area=False, preserve_errors=True))
            csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
        sheets.append(text.getvalue().rstrip("\n") + "\n")
    return sheets


def row_of(values: list) -> list[str]:
    while values and values[-1] == "":
        values.pop()
    return list(map(shown, values))


def shown(value: object) -> str:
    match value:
        case bool():
            return str(value).upper()
        case CellError():
            return value.value
        case float():
            return format(Decimal(f"{value:.{DIGITS}g}"), "f")
        case datetime() | time():
            return str(value).removesuffix("000") if value.microsecond else str(value)
        case timedelta():
            minutes, seconds = divmod(abs(round(value.total_seconds())), 60)
            return f"{'-' if value < timedelta() else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)
