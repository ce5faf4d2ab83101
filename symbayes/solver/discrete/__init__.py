"""Observations that can be listed: named outcomes, and whole numbers."""
