"""Whether the numbers of a text are in tool results, whatever its subject."""
