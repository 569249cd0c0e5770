"""What the agent knows about spending: figures in tool results, and claims in answers."""
