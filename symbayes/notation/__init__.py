"""Text to SymPy and back: the grammar, the named functions and the printers."""
