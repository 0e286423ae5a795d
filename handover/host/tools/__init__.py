"""The code of the agent's tools. `protocol/tools/` has their names, arguments and results."""

from handover.host.tools import acting, desktop, navigating, reading  # noqa: F401  # These register their tools.
