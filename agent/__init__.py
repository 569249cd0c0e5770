"""The govlab agent: a LangGraph loop over skills, local tools and MCP servers."""
