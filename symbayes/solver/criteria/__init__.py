"""Minimum risk, Neyman–Pearson and minimax, each written once for every observation space.

A criterion takes a blank solution and yields it twice or more, each time with more results, so that a step that cannot
be done leaves those before it. `solve.CRITERIA` lists them.
"""
