"""The agent's tools. Importing a module registers its tools."""

from handover.host.tools import acting, desktop, navigating, reading  # noqa: F401
from handover.host.tools.registry import TOOLS, Tool, find

__all__ = ["TOOLS", "Tool", "find"]
