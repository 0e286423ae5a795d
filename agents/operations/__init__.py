"""All that can be asked of the API. Each operation's route, OpenAPI entry and MCP tool are made from it."""

from agents.operations import logins, questions, spaces, tasks, tools

# Where two paths match a request, the first one wins.
OPERATIONS = [*tasks.OPERATIONS, *spaces.OPERATIONS, *logins.OPERATIONS, *questions.OPERATIONS, *tools.OPERATIONS]
