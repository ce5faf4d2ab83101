"""Formulas and decision rules as fast numeric functions.

A formula (`rewriting`) or a solved problem (`rules`) becomes one list of `operations`. `accuracy` adds the operations
that tell which rows are in doubt, `backends` compile the list, and `passes` runs it and sends those rows on to slower
methods. `export` writes the list as source code. `lambdify`, `classifier` and `estimator` are what users call.
"""
