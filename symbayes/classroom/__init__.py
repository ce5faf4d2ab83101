"""Assignments, marking a class, and the practice page."""
