"""Reads an answer about spending, and holds each of its figures to its meaning."""
