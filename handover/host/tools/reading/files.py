"""Tools that give a page the space's files, make a file of a page, or read a file."""

import asyncio
import contextlib

from handover.host.input.drop import drop_files
from handover.host.page.files.files import Given
from handover.host.page.prompts.prompts import FILE, Answer
from handover.host.tools.acting.aiming import click_by_script, click_on, hover_over
from handover.host.tools.context import ToolContext
from handover.host.tools.reading.content import in_parts
from handover.host.tools.runner import implements
from handover.lib.documents import reading
from handover.lib.documents.converting import UnreadableError
from handover.lib.documents.decoding import Text, decode
from handover.protocol.errors import Problem, invalid
from handover.protocol.host import Json
from handover.protocol.tools.files import Drop, FileUpload, PdfSave, ReadFile

NOTED_BYTES = 100_000
MISREAD = "Some characters are not valid in {}, and show as \ufffd. Read it again with its encoding, such as cp1252."


async def note_files(context: ToolContext, paths: list[str]) -> None:
    """A page may show a file's name or its text, so those of the agent's own count as text that it has given."""

    def start_of(file: Given) -> str:
        with contextlib.suppress(OSError), file.open() as content:
            start = content.read(NOTED_BYTES)
            # A page may read it in its own encoding, or as UTF-8 whatever that is.
            readings = {decode(start, file.charset).text, start.decode(errors="replace")}
            return "\n".join(text for text in readings if "\0" not in text)
        return ""

    for file in map(context.memory.files.given, paths):
        if context.memory.source_of(file.id) is None:
            context.browser.secrets.note_given(f"{file.inside.name}\n{await asyncio.to_thread(start_of, file)}")


@implements("file_upload")
async def file_upload(context: ToolContext, args: FileUpload) -> Json:
    prompts = context.browser.prompts
    files = [context.memory.files.given(path) for path in args.paths]
    await note_files(context, args.paths)
    if args.target:
        prompts.dismiss_choosers()
        element = await context.locate(args.target)
        if await element.count() == 1 and not await element.is_visible():
            # Sites hide the real input behind a button of their own.
            await click_by_script(context, element)
        else:
            await click_on(context, element)
        await context.until(lambda: prompts.current and prompts.current.kind == FILE, min(2, context.seconds_left))
    if (prompt := prompts.current) is None or prompt.kind != FILE:
        raise Problem("tool_failed", "No file chooser is open. Give the file input as target, or use drop.")
    if len(files) > 1 and not prompt.details["multiple"]:
        raise invalid("paths", "This file input takes one file")
    context.note_action()
    if reply := prompts.answer(prompt, Answer(accept=True, files=[file.id for file in files])):
        await reply
    # The input may be hidden, and then nothing on the page shows that it has them.
    return {"uploaded": [context.browser.secrets.in_text(file.inside.name) for file in files]} if files else {}


@implements("drop")
async def drop(context: ToolContext, args: Drop) -> None:
    browser = context.browser
    files, element = [context.memory.files.find(path) for path in args.paths], await context.locate(args.target)
    await note_files(context, args.paths)
    await hover_over(context, element)  # This waits until it is in view, and nothing covers it.
    x, y = browser.playwright.pressed.pointer
    tab = await browser.tabs.front()
    browser.pipe.in_flight.sent_without_reply(tab.id)
    await drop_files(browser.probe, tab, x, y, files)


@implements("pdf_save")
async def pdf_save(context: ToolContext, args: PdfSave) -> Json:
    browser, tab = context.browser, await context.browser.tabs.front()
    browser.secrets.note_given(args.filename or "")
    download = context.memory.pdfs.save(tab, args.filename or await browser.tabs.read_title(tab))
    if "error" in (stored := await asyncio.shield(download.outcome)):
        raise Problem("tool_failed", f"No PDF was made. {stored['error']}")
    return {"file": download.as_json()}


@implements("read_file")
async def read_file(context: ToolContext, args: ReadFile) -> Json:
    file = context.memory.files.given(args.file, "file")
    source = context.memory.source_of(file.id)

    def masked(text: str) -> str:
        # An uploaded file could be a list of the agent's guesses.
        return context.browser.secrets.in_text(text, page=source.page, at=source.at) if source else text

    if args.encoding and source and context.browser.secrets:
        # In the wrong encoding a secret would not be recognised, and the agent could turn it back.
        with contextlib.suppress(UnreadableError):
            usual = await text_of(context, file, file.charset)
            if usual.encoding not in ("", args.encoding) and masked(usual.text) != usual.text:
                raise invalid("encoding", "This file has something that was typed in secret. Read it without encoding")
    try:
        text, encoding = await text_of(context, file, args.encoding or file.charset)
    except UnreadableError as error:
        raise Problem("tool_failed", str(error)) from None
    result = in_parts("text", masked(text), args.offset)
    if encoding:
        result["encoding"] = encoding
        if "\ufffd" in result["text"]:
            result["warning"] = MISREAD.format(encoding)
    return result


async def text_of(context: ToolContext, file: Given, charset: str) -> Text:
    """The last file's text is kept, for its next part."""
    memory = context.memory
    if not memory.file_text or memory.file_text[0] != (file.id, charset):
        try:
            with file.open() as content:
                text = await asyncio.wait_for(reading.read(content, file.inside.name, charset), context.seconds_left)
        except TimeoutError:
            raise Problem("tool_failed", f"The file was not read within {context.seconds:g} seconds.") from None
        except OSError:
            raise invalid("file", "That file is no longer there") from None
        memory.file_text = ((file.id, charset), text)
    return memory.file_text[1]
