"""The tools that give a page the space's files, make a file of a page, or read a file."""

from pydantic import Field, field_validator

from handover.lib.documents.decoding import codec_named
from handover.protocol.tools.arguments import Args, ElementArgs, OptionalTarget, Seconds, Target, Text
from handover.protocol.tools.reading import Offset
from handover.protocol.tools.registry import ACTS, PRESS_OR_EDIT, READS, InReplay, tool
from handover.protocol.tools.results import FileResult, FileTextResult, UploadResult


@tool(
    "file_upload",
    ACTS,
    "paths target",
    InReplay("Gave the page files", "Gave files to", PRESS_OR_EDIT),
    result=UploadResult,
)
class FileUpload(ElementArgs):
    """Give files to the open file or folder chooser. Only this space's own files can be given."""

    paths: list[Text] = Field([], max_length=50, description="Ids or names of this space's files. None cancels.")
    target: OptionalTarget = Field(None, description="What to click to open the file chooser, if none is open.")


@tool("drop", ACTS, "target paths", InReplay("Dropped files", "Dropped files on", PRESS_OR_EDIT), group="files")
class Drop(ElementArgs):
    """Drop files on a drop zone."""

    target: Target
    paths: list[Text] = Field(min_length=1, max_length=50, description="Ids or names of this space's files.")


@tool(
    "pdf_save",
    READS,
    "filename",
    InReplay("Saved the page as a PDF"),
    result=FileResult,
    group="files",
    stores_file=True,
)
class PdfSave(Args):
    """Print the page to a PDF among the space's files."""

    filename: str | None = Field(None, max_length=200, description="By default, the page's title.")
    timeout: Seconds = 30


@tool("read_file", READS, "file", InReplay("Read a file"), result=FileTextResult, despite_dialog=True)
class ReadFile(Args):
    """Read the text of a PDF, a spreadsheet (XLSX, XLS, ODS), or a CSV or text file, such as a download."""

    file: Text = Field(min_length=1, description="The id or name of one of this space's files.")
    offset: Offset = 0
    encoding: str | None = Field(
        None, max_length=40, description="Of a text file that came out garbled: cp1252, utf-8."
    )
    timeout: Seconds = 30

    @field_validator("encoding")
    @classmethod
    def is_known(cls, name: str) -> str:
        if name and not codec_named(name):
            raise ValueError("Not an encoding. Give one such as utf-8, windows-1252, utf-16 or shift_jis")
        return codec_named(name)
