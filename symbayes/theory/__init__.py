"""The general theorems of Bayes decision theory, one short script each."""
