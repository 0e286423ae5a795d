"""A space's tools. Each returns the server's answer; /api/v1/docs describes those, and the further `options`."""

from collections.abc import Sequence
from typing import Any, Literal

from handover_client.api import Json, Resource
from handover_client.modes import Mode, operation


class Tools(Resource[Mode]):
    _path: str

    async def _call(self, name: str, /, **args: Any) -> Json:
        return await self._api.post(f"{self._path}/tools/{name}", **args)

    async def _read(self, name: str, /, **args: Any) -> Json:
        return await self._api.read(f"{self._path}/tools/{name}", **args)

    @operation
    async def call(self, tool: str, /, **args: Any) -> Json:
        """Any tool, by its name."""
        return await self._call(tool, **args)

    @operation
    async def batch(self, calls: Sequence[tuple[str, Json]]) -> list[Json]:
        """Several tools in one request. The first failure is raised, with `results` so far in its `problem`."""
        steps = [{"tool": tool, "args": args} for tool, args in calls]
        return (await self._api.post(f"{self._path}/batch", calls=steps))["results"]

    @operation
    async def navigate(self, url: str, **options: Any) -> Json:
        return await self._call("navigate", url=url, **options)

    @operation
    async def navigate_back(self, **options: Any) -> Json:
        return await self._call("navigate_back", **options)

    @operation
    async def snapshot(self, target: str | None = None, **options: Any) -> Json:
        """`snapshot` is the page as a tree. A `target` elsewhere is one of its refs, or a Playwright selector."""
        return await self._read("snapshot", target=target, **options)

    @operation
    async def find(self, text: str | None = None, *, regex: str | None = None, **options: Any) -> Json:
        """`matches` are the lines of a new snapshot that have this text, with their refs."""
        return await self._read("find", text=text, regex=regex, **options)

    @operation
    async def read_text(self, target: str, **options: Any) -> Json:
        """`text` is the element's, with its lines and spaces."""
        return await self._read("read_text", target=target, **options)

    @operation
    async def read_file(self, file: str, **options: Any) -> Json:
        """`text` is that of one of the space's PDF, CSV or plain text files, which is given by its id or name."""
        return await self._read("read_file", file=file, **options)

    @operation
    async def console_messages(self, **options: Any) -> Json:
        return await self._read("console_messages", **options)

    @operation
    async def network_requests(self, **options: Any) -> Json:
        return await self._read("network_requests", **options)

    @operation
    async def pdf_save(self, filename: str | None = None, **options: Any) -> Json:
        """`file` is the page, printed to a PDF among the space's files."""
        return await self._call("pdf_save", filename=filename, **options)

    @operation
    async def screenshot(self, target: str | None = None, **options: Any) -> Json:
        """`data` is the image, in base64."""
        return await self._read("screenshot", target=target, **options)

    @operation
    async def click(self, target: str, **options: Any) -> Json:
        return await self._call("click", target=target, **options)

    @operation
    async def type(self, target: str, text: str, *, submit: bool = False, **options: Any) -> Json:
        return await self._call("type", target=target, text=text, submit=submit, **options)

    @operation
    async def paste(self, target: str, text: str, **options: Any) -> Json:
        return await self._call("paste", target=target, text=text, **options)

    @operation
    async def select_text(self, target: str, text: str, **options: Any) -> Json:
        return await self._call("select_text", target=target, text=text, **options)

    @operation
    async def fill_form(self, fields: Sequence[Json], **options: Any) -> Json:
        """Each field has a `target` and a `value`."""
        return await self._call("fill_form", fields=fields, **options)

    @operation
    async def select_option(self, target: str, values: str | Sequence[str], **options: Any) -> Json:
        return await self._call("select_option", target=target, values=values, **options)

    @operation
    async def press_key(self, key: str, **options: Any) -> Json:
        return await self._call("press_key", key=key, **options)

    @operation
    async def hover(self, target: str, **options: Any) -> Json:
        return await self._call("hover", target=target, **options)

    @operation
    async def drag(self, start_target: str, end_target: str, **options: Any) -> Json:
        return await self._call("drag", start_target=start_target, end_target=end_target, **options)

    @operation
    async def mouse_click_xy(self, x: float, y: float, **options: Any) -> Json:
        """This and the next two take the pixels of a screenshot."""
        return await self._call("mouse_click_xy", x=x, y=y, **options)

    @operation
    async def mouse_move_xy(self, x: float, y: float, **options: Any) -> Json:
        return await self._call("mouse_move_xy", x=x, y=y, **options)

    @operation
    async def mouse_drag_xy(self, start_x: float, start_y: float, end_x: float, end_y: float, **options: Any) -> Json:
        return await self._call("mouse_drag_xy", start_x=start_x, start_y=start_y, end_x=end_x, end_y=end_y, **options)

    @operation
    async def scroll(self, target: str | None = None, *, delta_y: float = 0, **options: Any) -> Json:
        return await self._call("scroll", target=target, delta_y=delta_y, **options)

    @operation
    async def wait_for(self, text: str | None = None, **options: Any) -> Json:
        """Wait for `text`, `text_gone`, `url`, `target`, `download` or `time`."""
        return await self._read("wait_for", text=text, **options)

    @operation
    async def tabs(self, action: Literal["list", "new", "close", "select"] = "list", **options: Any) -> Json:
        return await self._call("tabs", action=action, **options)

    @operation
    async def handle_dialog(self, *, accept: bool, **options: Any) -> Json:
        return await self._call("handle_dialog", accept=accept, **options)

    @operation
    async def file_upload(self, paths: Sequence[str], target: str | None = None, **options: Any) -> Json:
        """`paths` are ids or names of the space's files. See `upload`."""
        return await self._call("file_upload", paths=paths, target=target, **options)

    @operation
    async def drop(self, target: str, paths: Sequence[str], **options: Any) -> Json:
        return await self._call("drop", target=target, paths=paths, **options)

    @operation
    async def resize(self, width: int, height: int, **options: Any) -> Json:
        return await self._call("resize", width=width, height=height, **options)

    @operation
    async def evaluate(self, function: str, target: str | None = None, **options: Any) -> Json:
        """`result` is the function's value. Needs the script permission."""
        return await self._call("evaluate", function=function, target=target, **options)

    @operation
    async def desktop_screenshot(self, **options: Any) -> Json:
        """This and the methods below need a space of kind desktop."""
        return await self._read("desktop_screenshot", **options)

    @operation
    async def desktop_click(self, x: int, y: int, **options: Any) -> Json:
        return await self._call("desktop_click", x=x, y=y, **options)

    @operation
    async def desktop_type(self, text: str, **options: Any) -> Json:
        return await self._call("desktop_type", text=text, **options)

    @operation
    async def desktop_key(self, key: str, **options: Any) -> Json:
        return await self._call("desktop_key", key=key, **options)

    @operation
    async def desktop_scroll(self, x: int, y: int, direction: str = "down", **options: Any) -> Json:
        return await self._call("desktop_scroll", x=x, y=y, direction=direction, **options)

    @operation
    async def desktop_drag(self, start_x: int, start_y: int, end_x: int, end_y: int, **options: Any) -> Json:
        return await self._call("desktop_drag", start_x=start_x, start_y=start_y, end_x=end_x, end_y=end_y, **options)

    @operation
    async def exec(self, command: str, *, timeout: float | None = None) -> Json:
        """`exit_code`, `stdout` and `stderr`. If a person takes the space meanwhile, this waits for the hand-back."""
        return await self._call("exec", command=command, timeout=timeout)
