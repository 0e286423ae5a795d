"""The MCP server at /mcp. Each of its tools is a call to the REST API, so the same lock and limits hold."""
