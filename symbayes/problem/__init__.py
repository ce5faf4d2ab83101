"""Distributions, decision problems and the problem file."""
