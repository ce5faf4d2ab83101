"""Standalone Python and C99, written from the same operations that the back ends run."""
