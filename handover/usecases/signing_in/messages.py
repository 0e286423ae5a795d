"""Messages for a sign-in, from a post to its credential's code address or from its mailbox.

Either way, the process that gets a message reads it, and leaves what could be its code or link with the sealed browser.
Whichever process runs the sign-in takes them from there.
"""

import asyncio
import contextlib
import functools
from collections.abc import AsyncIterator
from datetime import timedelta

from django.utils import timezone

from handover.actions.signing_in import code_use
from handover.actions.signing_in.code_use import Sources
from handover.infra.db import db
from handover.lib.background import BackgroundTasks, ExpectedError
from handover.lib.token_bucket import TokenBucket
from handover.models import CodeSource, Question, Space
from handover.protocol import limits
from handover.protocol.errors import Problem
from handover.protocol.messages.message import Message, from_email
from handover.protocol.messages.reading import found_in
from handover.protocol.sealing import Awaited, Found
from handover.spaces.hosts import Hosts

# Between two looks at a mailbox: while the sign-in waits, once a person has been asked, and after a failure.
POLL_SECONDS, LATE_POLL_SECONDS, RETRY_SECONDS = 0.5, 3, 10
MOST_FAILURES = 2  # in a row. A mail server locks an account after many wrong passwords.


@functools.lru_cache(maxsize=10_000)
def allowance_of(credential_id: str) -> TokenBucket:
    return TokenBucket(limits.CODE_POSTS / 60, limits.CODE_POSTS)


def count_post(source: CodeSource) -> None:
    if not allowance_of(source.pk).allows():
        raise Problem("rate_limited", f"A code address takes {limits.CODE_POSTS} messages a minute.")


async def receive(hosts: Hosts, *, source: CodeSource, message: Message) -> None:
    """A message that comes while no sign-in is under way is not read."""
    if space := await db(code_use.space_signing_in, source):
        await leave(hosts, space, await db(code_use.sources_of, source), message)


async def leave(hosts: Hosts, space: Space, sources: Sources, message: Message) -> None:
    """Several accounts at one site may share a mailbox, and another account's link would sign in to that one."""
    if sources.username in message.recipients or not sources.accounts & set(message.recipients):
        found = await asyncio.to_thread(found_in, message, sources.senders, sources.origins)
        await hosts.of(space).leave_message(space.lease, found)


class NoSecretError(ExpectedError):
    """No one code or link came in time. Its text is for people and for the agent, so it quotes no message."""


class Listener:
    def __init__(self, hosts: Hosts, question: Question, space: Space, sources: Sources, *, is_late: bool) -> None:
        self._hosts, self._question, self._space, self._sources = hosts, question, space, sources
        self._is_late, self._trouble = is_late, ""
        self.is_ready = asyncio.Event()  # Whatever reaches the mailbox from now on is seen.

    async def next_secret(self, awaited: Awaited, within: timedelta) -> str:
        host, deadline, last_seen = self._hosts.of(self._space), timezone.now() + within, ""
        while timezone.now() < deadline:
            arrived = [Found(**each) for each in await host.take_messages(self._space.lease)]
            candidates = [
                each for found in arrived for each in (found.codes if awaited is Awaited.CODE else found.links)
            ]
            unused = await db(code_use.take_unused, question=self._question, candidates=candidates)
            if len(unused) == 1:
                return unused[0]
            if unused:
                raise NoSecretError(f"More than one {awaited} came, and it is not clear which is meant.")
            last_seen = why_of_no_use(arrived[-1], awaited) if arrived else last_seen
            if self._trouble and not self._is_late:
                raise NoSecretError(f"Its mailbox could not be read. {self._trouble}")
        raise NoSecretError(f"No {awaited} came in time. {last_seen}".strip())

    async def watch_mailbox(self) -> None:
        failures = 0
        while self._sources.mailbox and failures < MOST_FAILURES:
            try:
                async with self._hosts.internet.open_mailbox(self._sources.mailbox, self._sources.policy) as mailbox:
                    mailbox.next_uid = await db(code_use.place_in_mailbox, self._question, first=mailbox.next_uid)
                    self.is_ready.set()
                    while True:
                        await self._read(await mailbox.new_messages(self._sources.senders), mailbox.next_uid)
                        failures = 0
                        await asyncio.sleep(LATE_POLL_SECONDS if self._is_late else POLL_SECONDS)
            except Problem as problem:
                # Without a first look, there is no telling old messages from new.
                failures += 1 if self.is_ready.is_set() else MOST_FAILURES
                if failures < MOST_FAILURES:
                    await asyncio.sleep(RETRY_SECONDS)
                else:
                    self._trouble = problem.cause
        self.is_ready.set()

    async def _read(self, messages: list[bytes | None], next_uid: int) -> None:
        for raw in filter(None, messages):
            await leave(self._hosts, self._space, self._sources, await asyncio.to_thread(from_email, raw))
        if None in messages:
            await leave(self._hosts, self._space, self._sources, Message(sender=""))
        if messages:
            await db(code_use.move_on_in_mailbox, self._question, next_uid)


def why_of_no_use(found: Found, awaited: Awaited) -> str:
    if found.is_from_a_stranger:
        return "A message came from a sender that the credential does not list."
    place = " to one of the credential’s sites" if awaited is Awaited.LINK else ""
    return f"A message came, but no new {awaited}{place} was found in it."


@contextlib.asynccontextmanager
async def listening(
    hosts: Hosts, question: Question, space: Space, *, is_late: bool = False
) -> AsyncIterator[Listener | None]:
    """There is no listener for a credential that lists no sender."""
    if (sources := await db(code_use.sources_for, question, takes_turn=not is_late)) is None:
        yield None
        return
    listener, background = Listener(hosts, question, space, sources, is_late=is_late), BackgroundTasks()
    try:
        background.start(listener.watch_mailbox()).add_done_callback(lambda _: listener.is_ready.set())
        await listener.is_ready.wait()
        yield listener
    finally:
        await background.stop()
