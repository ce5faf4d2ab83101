"""Judging answers and written working, and naming the slip."""
