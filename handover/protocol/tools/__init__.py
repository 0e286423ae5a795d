"""What each tool is called, takes and returns. `host/tools/` has the code that carries them out."""

# Importing these fills TOOLS.
from handover.protocol.tools import acting, desktop, files, navigating, pointing, reading  # noqa: F401
from handover.protocol.tools.registry import TOOLS, Kind, Tool, find

__all__ = ["TOOLS", "Kind", "Tool", "find"]
