"""What a host reports unasked, put into the database."""

from typing import IO

from django.core.files import File as Content

from handover import selectors, serializers
from handover.actions.signing_in import sealing, verdicts
from handover.actions.spaces import files, holding, overuse, replays, spaces, visits
from handover.actions.teams import approvals
from handover.infra.db import db
from handover.models import Question, Space
from handover.protocol.approvals import PausedRequest
from handover.protocol.errors import Problem
from handover.protocol.host import Json, Lease, NewFile
from handover.protocol.replay import RecordedStep
from handover.protocol.sealing import Carried, Lent


class Reports:
    """The `Observer` of one host. It is believed only about the spaces that the database has on that host.

    When the answer to an `open` is lost, the space opens on another host, and the first keeps a browser of the same id.
    """

    def __init__(self, host: str) -> None:
        self._own_spaces = Space.objects.filter(host=host)

    async def lost(self, space: str, why: str) -> None:
        if found := await self._find(space):
            await db(spaces.lose_space, space=found, why=why)

    async def over_limit(self, space: str, why: str) -> None:
        if found := await self._find(space):
            await db(overuse.record_stop, space=found, why=why)

    async def visited(self, lease: Lease, url: str) -> None:
        own = self._own_spaces.filter(pk=lease.space)
        await db(visits.record_visit, spaces=own, lease=lease, url=url)

    async def refused(self, lease: Lease, url: str, rule: str) -> None:
        if space := await self._find(lease.space):
            await db(lambda: visits.record_refusal(visits.driver(space, lease), space, url=url, rule=rule))

    async def stepped(self, space: str, steps: list[Json], pictures: dict[str, bytes]) -> None:
        def record() -> None:
            if found := self._own_spaces.select_related("task__agent").filter(pk=space).first():
                recorded = [RecordedStep(**step) for step in steps]
                replays.record_steps(task=found.task, space=found, steps=recorded, pictures=pictures)

        await db(record)

    async def sign_changed(self, lease: Lease, shown: bool) -> None:
        await db(holding.note_sign, spaces=self._own_spaces.filter(pk=lease.space), epoch=lease.epoch, shown=shown)

    async def is_trusted(self, lease: Lease, origin: str) -> bool:
        space = await self._find(lease.space)
        return space is not None and await db(selectors.is_trusted, space.team_id, origin)

    async def trusted(self, lease: Lease, origin: str) -> None:
        if space := await self._find(lease.space):
            await db(sealing.trust_origin, space=space, holder_id=lease.holder, origin=origin)

    async def seal_wanted(self, lease: Lease) -> None:
        await db(sealing.seal_for_holder, found=self._own_spaces.filter(pk=lease.space), lease=lease)

    async def lent(self, lease: Lease, lent: Lent) -> None:
        if space := await self._find(lease.space):
            await db(sealing.record_lending, space=space, holder_id=lease.holder, lent=lent)

    async def secret_going(self, lease: Lease) -> None:
        await db(verdicts.note_secret_going, found=self._own_spaces.filter(pk=lease.space), lease=lease)

    async def looked_at(self, lease: Lease, is_signed_in: bool, look: Json) -> None:
        await db(
            verdicts.note_look, found=self._own_spaces.filter(pk=lease.space), is_signed_in=is_signed_in, look=look
        )

    async def carried(self, lease: Lease, carried: Carried) -> None:
        await db(sealing.record_carrying, found=self._own_spaces.filter(pk=lease.space), lease=lease, carried=carried)

    async def paused(self, lease: Lease, request: PausedRequest) -> Json:
        if (space := await self._find(lease.space)) is None:
            raise Problem("not_found", "This host has no such space.")
        return await db(lambda: serializers.question(approvals.ask_about(space=space, request=request)))

    async def dropped(self, space: str, question: str) -> None:
        own = self._own_spaces.filter(pk=space)
        await db(approvals.note_dropped, found=Question.objects.filter(pk=question, about_space__in=own))

    async def stored(self, lease: Lease, file: NewFile, content: IO[bytes]) -> Json:
        if (space := await self._find(lease.space)) is None:
            raise Problem("not_found", "This host has no such space.")
        named = Content(content, file.name)
        stored = await db(files.record_new_file, space=space, holder_id=lease.holder, new=file, content=named)
        return {
            key: value for key, value in serializers.file(stored).items() if key in ("id", "name", "size", "sha256")
        }

    async def removed(self, space: str, path: str) -> None:
        if found := await self._find(space):
            await db(files.remove_from_workspace, space=found, path=path)

    async def _find(self, id: str) -> Space | None:
        return await db(self._own_spaces.filter(pk=id).first)
