"""What the agent and the server both need: errors, the environment and text files."""
