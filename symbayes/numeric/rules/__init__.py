"""A solved problem as programs: its decisions, posteriors and conditional risks."""
