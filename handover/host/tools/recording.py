"""What a replay may know of a tool's arguments: the address, the place on a desktop, and the element's name."""

from handover.host.replay.recorder import Step
from handover.host.tools.context import REF
from handover.host.tools.memory import ToolMemory
from handover.protocol.host import Json
from handover.protocol.tools import Kind, Tool
from handover.protocol.tools.arguments import Args

POINT_SIZE = 28
# The name of anything larger, such as a row, can include the text that was typed in its fields.
CONTROLS = {"button", "link", "textbox", "searchbox", "checkbox", "radio", "combobox", "tab", "menuitem", "option"}


def begin_step(memory: ToolMemory, tool: Tool, args: Args) -> Step | None:
    if not memory.recorder.is_on:
        return None
    given, point = vars(args), None
    if tool.on_desktop and "x" in given:
        point = [given["x"] - POINT_SIZE / 2, given["y"] - POINT_SIZE / 2, POINT_SIZE, POINT_SIZE]
    url = given.get("url") if tool.kind is Kind.MOVES else None
    element = named_by_snapshot(memory, given.get("target") or "")
    return memory.recorder.begin(tool.name, url=url or "", element=element, box=point)


def named_by_snapshot(memory: ToolMemory, target: str) -> Json | None:
    """This names the element even if the call fails before it reaches it."""
    ref = REF.fullmatch(target.strip())
    node = memory.refs.node_of(ref[1]) if ref else None
    return {"role": node.role, "name": node.name} if node and node.name and node.role in CONTROLS else None
