"""Serves an HTTP API as MCP tools, behind OAuth and a rate limit. It knows no particular API."""
