"""What each tool is called, takes and returns. `host/tools/` has the code that carries them out."""

from handover.protocol.tools import acting, desktop, navigating, reading  # noqa: F401  # These fill TOOLS.
from handover.protocol.tools.registry import TOOLS, Tool, find

__all__ = ["TOOLS", "Tool", "find"]
