"""The code of the agent's tools. `protocol/tools/` has their names, arguments and results."""

# Importing these registers their tools.
from handover.host.tools import (  # noqa: F401
    desktop,
    files,
    forms,
    logs,
    navigating,
    pointing,
    reading,
    screenshots,
    typing,
    waiting,
)
