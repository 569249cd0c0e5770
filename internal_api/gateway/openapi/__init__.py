"""Reads an API's description into operations, and writes their arguments as requests."""
