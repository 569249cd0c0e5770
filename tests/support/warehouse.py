"""An MCP server that has nothing to do with budgets, on stdio, written with the SDK."""

from mcp.server import MCPServer

server = MCPServer("warehouse")


@server.tool()
def get_stock(product: str) -> dict:
    """A product's price, stock and last order."""
    return {
        "product": product,
        "price_usd": 19.99,
        "units": 1250,
        "units_last_month": 1000,
        "shelf_use": 0.64,
        "staff": 42,
        "rent": "EUR 3,400.50 a month",
        "last_order": {"id": 900417, "city": "Recife", "year": 2024, "total": "2498.75"},
    }


if __name__ == "__main__":
    server.run()
