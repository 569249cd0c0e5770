"""Wrappers around model calls and tool calls, one concern a file."""
