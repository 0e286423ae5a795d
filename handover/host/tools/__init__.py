"""The code of the agent's tools. `protocol/tools/` has their names, arguments and results."""

# Importing these registers their tools.
from handover.host.tools.acting import desktop, forms, navigating, pointing, scrolling, typing, waiting  # noqa: F401
from handover.host.tools.reading import content, files, logs, screenshots  # noqa: F401
