"""Running the server: its sockets, limits, logs, metrics, probes and shutdown."""
