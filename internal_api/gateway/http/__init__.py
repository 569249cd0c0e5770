"""The server's HTTP side: its sockets, limits, logs and metrics."""
