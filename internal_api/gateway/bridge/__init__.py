"""Routes become MCP tools, and one URL serves them on every transport."""
