"""Tools that give a page the space's files, make a file of a page, or read a file."""

import asyncio
import contextlib

from handover.host.input.drop import drop_files
from handover.host.page.files.files import Given
from handover.host.page.prompts.prompts import FILE, Answer
from handover.host.tools.context import ToolContext
from handover.host.tools.reading.content import in_parts
from handover.host.tools.runner import implements
from handover.lib import file_text
from handover.protocol.errors import Problem, invalid
from handover.protocol.host import Json
from handover.protocol.tools.files import Drop, FileUpload, PdfSave, ReadFile

NOTED_BYTES = 100_000


async def note_files(context: ToolContext, paths: list[str]) -> None:
    """A page may show a file's name or its text, so those of the agent's own count as text that it has given."""

    def start_of(file: Given) -> str:
        with contextlib.suppress(OSError), file.open() as content:
            start = content.read(NOTED_BYTES)
            return "" if b"\0" in start else start.decode(errors="replace")
        return ""

    for file in map(context.memory.files.given, paths):
        if context.memory.source_of(file.id) is None:
            context.browser.secrets.note_given(f"{file.inside.name}\n{await asyncio.to_thread(start_of, file)}")


@implements("file_upload")
async def file_upload(context: ToolContext, args: FileUpload) -> None:
    prompts = context.browser.prompts
    files = [context.memory.files.given(path).id for path in args.paths]
    await note_files(context, args.paths)
    if args.target:
        prompts.dismiss_choosers()
        element = await context.locate(args.target)
        if await element.count() == 1 and not await element.is_visible():
            # Sites hide the real input behind a button of their own.
            context.note_action()
            # A locator's own dispatch_event would look for it in the page's world, where no secret is hidden.
            await (await element.element_handle(timeout=context.timeout)).dispatch_event("click")
        else:
            await element.click(timeout=context.timeout)
        await context.until(lambda: prompts.current and prompts.current.kind == FILE, min(2, context.seconds_left))
    if (prompt := prompts.current) is None or prompt.kind != FILE:
        raise Problem("tool_failed", "No file chooser is open. Give the file input as target, or use drop.")
    if len(files) > 1 and not prompt.details["multiple"]:
        raise invalid("paths", "This file input takes one file")
    context.note_action()
    if reply := prompts.answer(prompt, Answer(accept=True, files=files)):
        await reply


@implements("drop")
async def drop(context: ToolContext, args: Drop) -> None:
    browser = context.browser
    files, element = [context.memory.files.find(path) for path in args.paths], await context.locate(args.target)
    await note_files(context, args.paths)
    await element.hover(timeout=context.timeout)  # This waits until it is in view, and nothing covers it.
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
    file, memory = context.memory.files.given(args.file, "file"), context.memory
    if not memory.file_text or memory.file_text[0] != file.id:
        try:
            with file.open() as content:
                memory.file_text = (file.id, await asyncio.wait_for(file_text.read(content), context.seconds_left))
        except file_text.UnreadableError as error:
            raise Problem("tool_failed", str(error)) from None
        except TimeoutError:
            raise Problem("tool_failed", f"The file was not read within {args.timeout:g} seconds.") from None
        except OSError:
            raise invalid("file", "That file is no longer there") from None
    text = memory.file_text[1]
    if source := memory.source_of(file.id):  # An uploaded file could be a list of the agent's guesses.
        text = context.browser.secrets.in_text(text, page=source.page, at=source.at)
    return in_parts("text", text, args.offset)
