"""Polynomials in one variable, with coefficients of many more digits than a float."""

from fractions import Fraction
from itertools import zip_longest

from sympy import Expr

from symbayes.numeric.rewriting.constants import DIGITS, precise, square_root

_NOISE = Fraction(1, 10 ** (DIGITS - 8))


def variables(formula: Expr) -> set[Expr]:
    """The parts in which a formula is a polynomial with constant coefficients."""
    if formula.is_number:
        return set()
    if formula.is_Add or formula.is_Mul:
        return set().union(*map(variables, formula.args))
    return variables(formula.base) if formula.is_Pow and formula.exp.is_Integer and formula.exp > 0 else {formula}


def coefficients(formula: Expr, variable: Expr, degree: int) -> list[Fraction] | None:
    """The coefficients of a polynomial in its only variable, lowest power first. None if it is of higher degree."""
    if formula == variable:
        return [Fraction(0), Fraction(1)]
    if formula.is_number:
        number = precise(formula)
        return None if number is None else [number]
    if formula.is_Pow and formula.exp > degree:
        return None
    result = [Fraction(not formula.is_Add)]
    for part in [formula.base] * formula.exp.p if formula.is_Pow else formula.args:
        if (other := coefficients(part, variable, degree)) is None:
            return None
        result = _sum(result, other) if formula.is_Add else _product(result, other)
        if len(result) > degree + 1:
            return None
    return result


def _sum(first: list[Fraction], second: list[Fraction]) -> list[Fraction]:
    # Irrational coefficients that are equal agree only to the digits kept.
    pairs = zip_longest(first, second, fillvalue=Fraction(0))
    result = [Fraction(0) if abs(a + b) < abs(a) * _NOISE else a + b for a, b in pairs]
    while len(result) > 1 and not result[-1]:
        result.pop()
    return result


def _product(first: list[Fraction], second: list[Fraction]) -> list[Fraction]:
    result = [Fraction(0)] * (len(first) + len(second) - 1)
    for i, a in enumerate(first):
        for j, b in enumerate(second):
            result[i + j] += a * b
    return result


def real_roots(c: list[Fraction]) -> list[Fraction]:
    """The real roots of a polynomial of degree one or two."""
    if len(c) == 2:
        return [-c[0] / c[1]]
    if (discriminant := c[1] ** 2 - 4 * c[0] * c[2]) < 0:
        return []
    far = -(c[1] + (1 if c[1] > 0 else -1) * square_root(discriminant)) / 2
    return [far / c[2], c[0] / far] if far else [far, far]
