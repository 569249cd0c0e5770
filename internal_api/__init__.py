"""The lab's REST API, served as MCP tools behind OAuth."""
