"""One async function for each whole thing that a caller asks for: its rules, its action, then what the host must do.

REST, MCP, the CDP socket, the pages and the admin site all call these. A use case is handed its `Hosts`, directly or
inside an `AgentCaller`. It answers with plain JSON, because a model's related rows cannot be read on the event loop.

Where `agents/operations/` lists one, its name and the first line of its docstring are shown in the API's schema.
"""
