"""What hosts report unasked, put into the database."""

from typing import IO

from django.core.files import File as Content

from handover import shapes
from handover.actions import files, spaces
from handover.db import db
from handover.host.interface import Arrival, Json, Lease
from handover.models import Space


class Reports:
    async def lost(self, space: str) -> None:
        if found := await db(Space.objects.filter(pk=space).first):
            await db(spaces.lose_space, space=found, why="Its browser stopped unexpectedly.")

    async def visited(self, lease: Lease, url: str) -> None:
        await db(
            spaces.record_visit, space_id=lease.space, holder_id=lease.holder, agent_drove=lease.agent_drives, url=url
        )

    async def stored(self, lease: Lease, file: Arrival, content: IO[bytes]) -> Json:
        named = Content(content, file.name)
        stored = await db(
            files.record_arrival, space_id=lease.space, holder_id=lease.holder, arrival=file, content=named
        )
        return {key: value for key, value in shapes.file(stored).items() if key in ("id", "name", "size", "sha256")}

    async def removed(self, space: str, path: str) -> None:
        await db(files.remove_from_workspace, space_id=space, path=path)
