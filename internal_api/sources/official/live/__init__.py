"""Fills the store from the SICONFI and IBGE APIs, on demand."""
