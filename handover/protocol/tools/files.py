"""The tools that give a page the space's files, make a file of a page, or read a file."""

from pydantic import Field

from handover.protocol.tools.arguments import Args, ElementArgs, OptionalTarget, Seconds, Target, Text
from handover.protocol.tools.reading import Offset
from handover.protocol.tools.registry import ACTS, PRESS_OR_EDIT, READS, InReplay, tool
from handover.protocol.tools.results import FileResult, TextResult


@tool("file_upload", ACTS, "paths target", InReplay("Gave the page files", "Gave files to", PRESS_OR_EDIT))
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


@tool("read_file", READS, "file", InReplay("Read a file"), result=TextResult, despite_dialog=True)
class ReadFile(Args):
    """Read the text of a PDF, CSV or plain text file, such as a download."""

    file: Text = Field(min_length=1, description="The id or name of one of this space's files.")
    offset: Offset = 0
    timeout: Seconds = 30
