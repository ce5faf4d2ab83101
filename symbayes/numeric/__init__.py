"""From formulas and solved problems to fast, stable numeric functions."""
