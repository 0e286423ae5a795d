"""The tools that give a page the space's files, make a file of a page, or read a file."""

from pydantic import Field

from handover.protocol.tools.reading import Offset
from handover.protocol.tools.registry import Args, ElementArgs, OptionalTarget, Seconds, Target, Text, define
from handover.protocol.tools.results import FileResult, TextResult


class FileUpload(ElementArgs):
    paths: list[Text] = Field([], max_length=50, description="Ids or names of this space's files. None cancels.")
    target: OptionalTarget = Field(None, description="What to click to open the file chooser, if none is open.")


define(
    "file_upload",
    FileUpload,
    "Give files to the open file or folder chooser. Only this space's own files can be given.",
)


class Drop(ElementArgs):
    target: Target
    paths: list[Text] = Field(min_length=1, max_length=50, description="Ids or names of this space's files.")


define("drop", Drop, "Drop files on a drop zone.")


class PdfSave(Args):
    filename: str | None = Field(None, max_length=200, description="By default, the page's title.")
    timeout: Seconds = 30


define("pdf_save", PdfSave, "Print the page to a PDF among the space's files.", result=FileResult, reads=True)


class ReadFile(Args):
    file: Text = Field(min_length=1, description="The id or name of one of this space's files.")
    offset: Offset = 0
    timeout: Seconds = 30


define(
    "read_file",
    ReadFile,
    "Read the text of a PDF, CSV or plain text file, such as a download.",
    result=TextResult,
    reads=True,
    despite_dialog=True,
)
