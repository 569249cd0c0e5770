"""The general analysis: select, read, combine, order, and say what a reader must know."""
