"""Municipalities, functions, money and provenance. Nothing here does I/O."""
