"""The search for proofs. It is not trusted: all it can do is call the kernel's rules.

strategy.py orders the tactics. context.py and facts.py hold what is known, and normal.py brings terms to normal form,
one step at a time from functions.py, powers.py, series.py and integrals.py. signs.py, bounds.py, order.py, roots.py and
binders.py prove comparisons, and lemmas.py says what z3 is told.
"""
