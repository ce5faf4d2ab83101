"""Formulas as operations that neither overflow nor cancel."""
