"""Who may call, and how often: the authorization server, token checks and the rate limit."""
