"""Calls in both directions over one websocket, as MessagePack."""

import asyncio
import contextlib
import dataclasses
import itertools
import logging
import tempfile
from typing import IO, Any

import msgpack
from pydantic import BaseModel
from websockets.asyncio.connection import Connection
from websockets.exceptions import ConnectionClosed

from handover.host.rpc.interface import Method
from handover.lib import disk_reserve
from handover.lib.background import BackgroundTasks, cancel
from handover.protocol.errors import Problem
from handover.protocol.host import CANCELLABLE, PROTOCOL_VERSION, Json

logger = logging.getLogger(__name__)

CHUNK = 256 * 1024
# Both ends use these. A peer that stops answering is dropped after about 15 seconds.
OPTIONS: Json = {"compression": None, "max_size": 256 << 20, "ping_interval": 5, "ping_timeout": 10, "close_timeout": 1}
# The system tells of a death there, so a peer that is only slow or suspended is waited for.
ON_ONE_MACHINE: Json = {"ping_interval": None, "open_timeout": None}
VERSION_HEADER = "Handover-Protocol"
CANCEL_SECONDS = 2  # for the other side to say that a cancelled call has stopped


class CutOffError(Exception):
    """The connection ended before the answer came. The call may have been carried out."""


def mismatch(*, web: object = PROTOCOL_VERSION, host: object = PROTOCOL_VERSION) -> str:
    """Why the two cannot work together, if they cannot."""
    if str(web) == str(host):
        return ""
    return f"The host speaks protocol {host}, and the web process {web}. Run the same version of Handover"


def plain(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump()
    if isinstance(value, Problem):
        return {"code": value.code, "cause": value.cause, **value.extra}
    return float(str(value)) if isinstance(value, int) else dataclasses.asdict(value)  # An int beyond 64 bits.


def pack(message: object) -> bytes:
    return msgpack.packb(message, default=plain, unicode_errors="surrogatepass")


def unpack(frame: bytes | str) -> Any:
    return msgpack.unpackb(frame, unicode_errors="surrogatepass")


class Peer:
    def __init__(self, socket: Connection, methods: dict[str, Method], background: BackgroundTasks) -> None:
        """Incoming calls run in `background`, so that all but the cancellable ones outlast the connection."""
        self._socket = socket
        self._methods = methods
        self._background = background
        self._ids = itertools.count()
        self._answers: dict[int, asyncio.Future[Json | None]] = {}
        self._contents: dict[int, IO[bytes] | Problem] = {}  # or why one could not be kept
        self._cancellable: dict[int, asyncio.Task[None]] = {}

    async def call(self, method: str, /, content: IO[bytes] | None = None, **args: Any) -> Any:
        answer = self._answers[id := next(self._ids)] = asyncio.get_running_loop().create_future()
        try:
            chunk = None
            while content and chunk != b"":
                chunk = await asyncio.to_thread(content.read, CHUNK)
                await self._socket.send(pack({"id": id, "chunk": chunk}))
            await self._socket.send(pack({"id": id, "method": method, "args": args}))
            reply = await asyncio.shield(answer)
        except ConnectionClosed:
            reply = None
        except asyncio.CancelledError:
            if method in CANCELLABLE:
                with contextlib.suppress(ConnectionClosed):
                    await self._socket.send(pack({"id": id, "cancel": True}))
                    await asyncio.wait([answer], timeout=CANCEL_SECONDS)
            raise
        finally:
            del self._answers[id]
        if reply is None:
            raise CutOffError
        if "problem" in reply:
            raise Problem(**reply["problem"])
        return reply["result"]

    async def run(self) -> None:
        """Answer calls and deliver replies until the connection ends."""
        try:
            with contextlib.suppress(ConnectionClosed):
                async for frame in self._socket:
                    self._receive(unpack(frame))
        finally:
            for running in self._cancellable.values():
                running.cancel()
            for id in list(self._contents):
                self._drop_content(id)
            for answer in self._answers.values():
                if not answer.done():
                    answer.set_result(None)

    def _receive(self, message: Json) -> None:
        id = message["id"]
        if "chunk" in message:
            self._keep_chunk(id, message["chunk"])
        elif "method" in message:
            running = self._background.start(self._carry_out(message, self._contents.pop(id, None)))
            if message["method"] in CANCELLABLE:
                self._cancellable[id] = running
                running.add_done_callback(lambda _: self._cancellable.pop(id))
        elif "cancel" in message:
            self._background.start(self._cancel(id))
        elif (answer := self._answers.get(id)) and not answer.done():
            answer.set_result(message)

    def _keep_chunk(self, id: int, chunk: bytes) -> None:
        """A full disk refuses that one call. Raising here would end the connection, which every space shares."""
        if isinstance(content := self._contents.get(id), Problem):
            return
        try:
            disk_reserve.require_room(tempfile.gettempdir(), len(chunk))
            content = self._contents[id] = content or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            if content.write(chunk) < len(chunk):
                raise disk_reserve.ReserveError
        except OSError as error:
            logger.warning("A file could not be put among the temporary files: %s", error)
            self._drop_content(id)
            self._contents[id] = Problem("storage_full", disk_reserve.ReserveError.CAUSE)

    def _drop_content(self, id: int) -> None:
        if (content := self._contents.pop(id, None)) and not isinstance(content, Problem):
            content.close()

    async def _cancel(self, id: int) -> None:
        if running := self._cancellable.get(id):
            await cancel([running])
        with contextlib.suppress(ConnectionClosed):
            await self._socket.send(pack({"id": id, "result": None}))

    async def _carry_out(self, message: Json, content: IO[bytes] | Problem | None) -> None:
        try:
            if isinstance(content, Problem):
                raise content
            with content or contextlib.nullcontext():
                if content:
                    content.seek(0)
                    message["args"]["content"] = content
                reply = pack({"id": message["id"], "result": await self._methods[message["method"]](**message["args"])})
        except Exception as error:
            if not isinstance(error, Problem):
                logger.exception("%s failed", message["method"])
            reply = pack({"id": message["id"], "problem": error if isinstance(error, Problem) else Problem("internal")})
        with contextlib.suppress(ConnectionClosed):
            await self._socket.send(reply)
