"""Tools that run in the agent's own process."""
