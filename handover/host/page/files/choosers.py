"""A page's file and folder choosers, which become prompts and are answered with the space's files."""

import asyncio
import contextlib

from handover.host.cdp import CdpError, Session
from handover.host.page.files.files import Files
from handover.host.page.prompts.prompts import FILE, Answer, Prompt, Prompts
from handover.host.page.tabs import Tab, Tabs
from handover.lib.background import BackgroundTasks
from handover.protocol.addresses import origin
from handover.protocol.host import Json

CANCEL = "function () { this.dispatchEvent(new Event('cancel', { bubbles: true })) }"


class Choosers:
    def __init__(self, tabs: Tabs, prompts: Prompts, files: Files) -> None:
        self.background = BackgroundTasks()
        self._tabs = tabs
        self._prompts = prompts
        self._files = files
        tabs.for_each_session(lambda session: session.send("Page.setInterceptFileChooserDialog", enabled=True))
        tabs.pipe.on("Page.fileChooserOpened", self._opened)

    def _opened(self, session: Session, event: Json) -> None:
        if (target := self._tabs.target(session)) and "backendNodeId" in event:
            self.background.start(self._ask(target.tab, session, event))

    async def _ask(self, tab: Tab, session: Session, event: Json) -> None:
        def reply(answer: Answer) -> asyncio.Future[Json]:
            return self.background.start(self._answer(session, event["backendNodeId"], answer, folder=folder))

        with contextlib.suppress(CdpError):
            node = (await session.send("DOM.describeNode", backendNodeId=event["backendNodeId"]))["node"]
            folder = "webkitdirectory" in node["attributes"][::2]
            details = {"multiple": folder or event["mode"] == "selectMultiple", "folder": folder}
            self._prompts.ask(Prompt(FILE, tab, origin(tab.url), reply, details))

    async def _answer(self, session: Session, node: int, answer: Answer, *, folder: bool) -> Json:
        with contextlib.suppress(CdpError):  # The page has moved on.
            if not answer.files:
                input = (await session.send("DOM.resolveNode", backendNodeId=node))["object"]["objectId"]
                return await session.send("Runtime.callFunctionOn", objectId=input, functionDeclaration=CANCEL)
            if folder:
                paths = [await self._files.as_folder(answer.files, answer.paths)]
            else:
                paths = [self._files.find(name) for name in answer.files]
            return await session.send("DOM.setFileInputFiles", files=list(map(str, paths)), backendNodeId=node)
        return {}
