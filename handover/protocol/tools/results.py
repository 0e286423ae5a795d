"""The shapes of tool results, for the OpenAPI schema. A field with a default is present only when it applies."""

from typing import Any

from pydantic import BaseModel, Field


class Dialog(BaseModel):
    kind: str = Field(description="alert, confirm, prompt, beforeunload, authentication, file or permission.")
    origin: str
    message: str = ""
    next_step: str


class TabInfo(BaseModel):
    index: int
    url: str
    title: str = ""
    active: bool


class DownloadInfo(BaseModel):
    name: str
    state: str = Field(description="in_progress, done or failed.")
    id: str = ""
    size: int = 0
    sha256: str = ""
    error: str = ""


class Outcome(BaseModel):
    url: str = Field(description="The front tab's address after the call.")
    title: str = ""
    dialog: Dialog | None = Field(None, description="What the page is now waiting for.")
    new_tabs: list[TabInfo] = Field([], description="Tabs and popups that opened. The newest is now in front.")
    downloads: list[DownloadInfo] = Field([], description="Downloads that began.")
    problem: str = Field("", description="Why the front tab's page could not be loaded, or what it could not do.")
    busy: str = Field("", description="The page had not finished when the call ended: what it is still doing.")
    approval: dict[str, Any] | None = Field(None, description="The Question that a request of the page waits for.")
    changes: str = Field("", description="If asked for: what the call did to the page, in a snapshot's lines.")


class NavigateResult(Outcome):
    status: int = Field(0, description="The HTTP status of the page.")


class ValueResult(Outcome):
    value: str = Field("", description="What the field holds, when that is not what it was given.")


class FormResult(Outcome):
    values: dict[str, str] = Field({}, description="By target, what each field holds that is not what it was given.")


class UploadResult(Outcome):
    uploaded: list[str] = Field([], description="The names of the files that the page was given.")


class ScrollResult(Outcome):
    moved: bool = Field(True, description="False when nothing could scroll.")


class SnapshotResult(Outcome):
    snapshot: str = Field("", description="A line for each thing that the page says or offers, with its ref.")
    next_offset: int = Field(0, description="There is more: send this as `offset` to read on.")


class FindResult(Outcome):
    matches: list[str] = Field(
        [], description="Each is a line of the snapshot, under its parent and over its children."
    )
    more_matches: int = Field(0, description="How many were left out.")


class TextResult(Outcome):
    text: str = Field("", description="A table has tabs between its cells, and a PDF a form feed between its pages.")
    next_offset: int = Field(0, description="There is more: send this as `offset` to read on.")


class FileTextResult(TextResult):
    encoding: str = Field("", description="What a text file was read as: the one given, declared, or else detected.")
    warning: str = Field("", description="That some characters are not valid in that encoding.")


class FileResult(Outcome):
    file: DownloadInfo | None = Field(None, description="The new file, among the space's.")


class ConsoleMessage(BaseModel):
    level: str = Field(description="error, warning, info, log or debug.")
    text: str


class ConsoleResult(Outcome):
    messages: list[ConsoleMessage] = []


class RequestInfo(BaseModel):
    method: str
    url: str
    type: str
    status: int = Field(0, description="Absent until the server has answered.")
    error: str = ""


class RequestsResult(Outcome):
    requests: list[RequestInfo] = []


class ScreenshotResult(Outcome):
    mime_type: str = ""
    data: str = Field("", description="The image, in base64.")
    next_offset: int = Field(0, description="With `fit`, it was cut: send this as `offset` for the part below.")


class TabsResult(Outcome):
    tabs: list[TabInfo] = []


class EvaluateResult(Outcome):
    result: Any = Field(None, description="The function's value.")


class DesktopResult(BaseModel):
    width: int = Field(description="Of the screen, in pixels.")
    height: int
    problem: str = Field("", description="That a page or a program was stopped for its memory.")


class DesktopScreenshotResult(DesktopResult):
    mime_type: str
    data: str = Field(description="The image, in base64.")


class ExecResult(BaseModel):
    exit_code: int = Field(description="137 if it was stopped.")
    stdout: str
    stderr: str
    stopped: str = Field("", description="The limit that it passed: timeout, output, memory, processes or disk.")
    problem: str = Field("", description="The same in words, or that the workspace or the space's memory is full.")
