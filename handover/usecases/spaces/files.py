"""A space's files."""

from django.core.files import File as Content

from handover import selectors, serializers
from handover.actions import transitions
from handover.actions.spaces import files
from handover.infra.db import db
from handover.models import Agent, File, Space, User
from handover.protocol.errors import Problem
from handover.serializers import FileJson
from handover.spaces.hosts import Hosts
from handover.usecases.caller import AgentCaller
from handover.usecases.paging import Page, page


async def list_files(caller: AgentCaller, space: Space, *, limit: int, cursor: str = "") -> Page[FileJson]:
    """A space's files, oldest first. They stay after it closes."""
    await db(require_unlocked, space)
    return await db(
        page, space.files.filter(sealed=False), serializers.file, newest_first=False, cursor=cursor, limit=limit
    )


async def file_to_read(caller: AgentCaller, file_id: str) -> File:
    def find() -> File:
        file = selectors.get_or_404(selectors.agent_files(caller.agent), file_id)
        require_unlocked(file.space)
        return file

    return await db(find)


async def upload(hosts: Hosts, *, actor: Agent | User, space: Space, content: Content) -> FileJson:
    """Store a file from whoever drives the space, and put it where the browser can offer it to a page."""
    file = await db(files.upload, actor=actor, space=space, content=content)
    try:
        await hosts.give_file(file)
    except Problem as problem:
        if problem.code == "storage_full":
            await db(files.withdraw, file=file)
        raise
    return serializers.file(file)


def require_unlocked(space: Space) -> None:
    """An agent cannot read a space's files while a person has it. It can again once the space has ended."""
    if space.is_open:
        transitions.require_agent_control(space)
