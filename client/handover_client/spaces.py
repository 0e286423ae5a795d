"""Spaces, and passing their control to a person and back."""

import builtins
import os
from pathlib import Path
from typing import Any, Literal, Unpack
from urllib.parse import quote

from handover_client import errors
from handover_client.api import Api, Json, Resource
from handover_client.modes import Mode, fetched, operation
from handover_client.questions import AskOptions, HandOff, SignInOptions
from handover_client.tools import Tools


def path_of(name_or_id: str) -> str:
    return f"/spaces/{quote(name_or_id, safe='')}"


class Space(Tools[Mode]):
    """An isolated browser. `data` is its state when it was fetched."""

    def __init__(self, api: Api[Mode], data: Json) -> None:
        super().__init__(api)
        self.data = data
        self.id: str = data["id"]
        self.name: str = data["name"]
        self.task_id: str = data["task"]
        self.url: str = data["url"]
        self._path = path_of(self.id)

    def __repr__(self) -> str:
        return f"<Space {self.name!r} {self.id}>"

    @fetched
    async def cdp_url(self) -> str:
        """An address for Playwright, Puppeteer or browser-use. It holds a token. Needs the script permission."""
        return (await self._api.read(f"{self._path}/cdp"))["url"]

    @operation
    async def hand_off(self, instruction: str = "", **options: Unpack[AskOptions]) -> HandOff[Mode]:
        """Ask a person to take the controls. Until they answer, every tool raises UserControlError."""
        return HandOff(self._api, await self._api.post(f"{self._path}/hand-off", instruction=instruction, **options))

    @operation
    async def sign_in(
        self, credential: str | None = None, instruction: str = "", **options: Unpack[SignInOptions]
    ) -> HandOff[Mode]:
        """Sign in with a stored credential, by default the page's own, or else ask a person in a sealed browser.

        Call `wait` on the result. `done_when` takes only a `url`.
        """
        asked = await self._api.post(f"{self._path}/sign-in", credential=credential, instruction=instruction, **options)
        return HandOff(self._api, asked)

    @operation
    async def box_help(self, instruction: str = "", **options: Unpack[AskOptions]) -> HandOff[Mode]:
        return HandOff(self._api, await self._api.post(f"{self._path}/box-help", instruction=instruction, **options))

    @operation
    async def take_over(self) -> Json:
        """Take the controls back. While a person is at them, this needs the force permission."""
        return await self._api.post(f"{self._path}/take-over")

    @operation
    async def complete(self, *, keep: bool = False) -> Json:
        """Close the space; or, with `keep`, leave its page to the person."""
        return await self._api.post(f"{self._path}/complete", keep=keep)

    @operation
    async def reopen(self) -> "Space[Mode]":
        """A new space in place of this lost one, from its profile and at its last address."""
        return Space(self._api, await self._api.read(f"{self._path}/reopen"))

    @operation
    async def has_control(self) -> bool:
        return (await self._api.get(f"{self._path}/control"))["agent_has_control"]

    @operation
    async def wait_for_agent_control(self, *, timeout: float | None = None) -> Json:
        """Return once the agent may drive, however that came about. Raises if it never will."""

        def over(control: Json) -> bool:
            live = control["state"] == "open" and control["task_status"] not in ("done", "failed", "cancelled")
            return control["agent_has_control"] or not live

        control = await self._api.wait(f"{self._path}/control", over, timeout)
        if control["agent_has_control"]:
            return control
        if control["state"] == "open" or control["task_status"] == "cancelled":
            code, detail = "task_ended", f"This space's task is {control['task_status']}."
        else:
            code, detail = f"space_{control['state']}", f"This space is {control['state']}."
        raise errors.refusal({"code": code, "status": 409, "detail": detail, **control})

    @operation
    async def files(self) -> list[Json]:
        return await self._api.pages(f"{self._path}/files")

    @operation
    async def upload(self, path: str | os.PathLike[str], content: bytes | None = None) -> Json:
        """Give the space a file: the one at `path`, or `content` under that name."""
        file = (Path(path).name, Path(path).read_bytes() if content is None else content)
        return (await self._api.send("POST", f"{self._path}/files", files={"file": file})).json()

    @operation
    async def download(self, file_id: str) -> bytes:
        return (await self._api.send("GET", f"/files/{quote(file_id, safe='')}/content")).content


class Spaces(Resource[Mode]):
    """Each call takes a space's name or id. Without one it acts on `current`, the last that `use_or_create` gave."""

    current: Space[Mode] | None = None

    @operation
    async def use_or_create(
        self,
        name: str = "main",
        *,
        task: str | None = None,
        profile: str | None = None,
        kind: Literal["browser", "desktop"] | None = None,
        options: Json | None = None,
    ) -> Space[Mode]:
        """The open space of that name, or a new one. `profile` names a saved login.

        `options` may have `locale`, `timezone`, `geolocation`, `permissions`, `device` and `proxy`.
        """
        if name.startswith("spc_"):
            self.current = await self._find(name)
        else:
            data = await self._api.read("/spaces", name=name, task=task, profile=profile, kind=kind, options=options)
            self.current = Space(self._api, data)
        return self.current

    @operation
    async def get(self, space: str | None = None) -> Space[Mode]:
        return Space(self._api, await self._api.get((await self._find(space))._path))

    @operation
    async def list(self) -> builtins.list[Space[Mode]]:
        """Newest first, ended ones too."""
        return [Space(self._api, data) for data in await self._api.pages("/spaces?limit=500")]

    @operation
    async def hand_off(
        self, space: str | None = None, instruction: str = "", **options: Unpack[AskOptions]
    ) -> HandOff[Mode]:
        # Typed as Any, because mypy cannot tell whether a method that is taken from its class is sync or async.
        ask: Any = Space.hand_off
        return await ask(await self._find(space), instruction, **options)

    @operation
    async def take_over(self, space: str | None = None) -> Json:
        return await Space.take_over(await self._find(space))

    @operation
    async def complete(self, space: str | None = None, *, keep: bool = False) -> Json:
        return await Space.complete(await self._find(space), keep=keep)

    @operation
    async def has_control(self, space: str | None = None) -> bool:
        return await Space.has_control(await self._find(space))

    @operation
    async def wait_for_agent_control(self, space: str | None = None, *, timeout: float | None = None) -> Json:
        return await Space.wait_for_agent_control(await self._find(space), timeout=timeout)

    async def _find(self, name_or_id: str | None) -> Space[Mode]:
        if name_or_id is not None:
            return Space(self._api, await self._api.get(path_of(name_or_id)))
        if self.current is None:
            raise errors.HandoverError("There is no current space. Name one, or call use_or_create first.")
        return self.current
