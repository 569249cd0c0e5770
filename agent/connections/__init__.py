"""From `mcp.yaml` to live LangChain tools. Start reading at `pool.py`."""
