"""The MCP server at /mcp. Its tools call the same use cases as the REST API, so the same lock and limits hold."""
