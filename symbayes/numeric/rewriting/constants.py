"""Constants with many more digits than a float, so that what cancels does so before it is rounded."""

import math
from fractions import Fraction

import sympy
from sympy import Expr

DIGITS = 60
_LARGEST_EXPONENT = 10_000


def precise(number: Expr) -> Fraction | None:
    """A real constant to 60 digits, or exactly if it is rational. None if it is not finite, or absurdly far from 1."""
    if not number.is_Rational:
        number = number.evalf(DIGITS, maxn=20 * DIGITS)
        if not (number.is_Number and number.is_finite):
            return None
        if number.is_Float and number._prec < 10:  # evalf found no digit that differs from zero
            return Fraction(0)
        if number.is_Float and abs(number._mpf_[2]) > _LARGEST_EXPONENT:
            return None
        number = sympy.Rational(number)
    return Fraction(number.p, number.q)


def nearest_float(number: Fraction) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def in_range(number: Fraction) -> bool:
    """Whether it is zero, or well clear of both overflow and underflow."""
    return not number or 1e-290 < abs(nearest_float(number)) < 1e290


def square_root(number: Fraction) -> Fraction:
    scale = 10**DIGITS
    return Fraction(math.isqrt(number.numerator * number.denominator * scale**2), number.denominator * scale)
