"""Values and points as a person would want to read them."""

import mpmath
from flint import arb, fmpq
from sympy import Add, Expr, Float, Rational, Symbol

from symbayes.checker.search.rationals import simplest
from symbayes.checker.search.sizes import Instance
from symbayes.checker.search.space import MAX_POINT_BITS, Space
from symbayes.checker.search.subterms import variables
from symbayes.proof.balls import Point, Value

SHOWN_DIGITS = 4
MOST_DIGITS = 6
SHORT_BITS = 12  # of a fraction that is shown as one


def shown(value: Value, digits: int = SHOWN_DIGITS) -> Expr:
    """A short fraction as it is, and any other value as a decimal."""
    if isinstance(value, fmpq) and value.height_bits() <= SHORT_BITS:
        return Rational(int(value.p), int(value.q))
    return decimal(value, digits)


def decimal(value: Value, digits: int = SHOWN_DIGITS) -> Expr:
    if isinstance(value, fmpq):
        return Float(mpmath.libmp.from_rational(int(value.p), int(value.q), 64), digits) if value else Rational(0)
    mantissa, exponent = (arb(0) if value.contains(0) else value).mid().man_exp()
    return Float(mpmath.libmp.from_man_exp(int(mantissa), int(exponent)), digits) if mantissa else Rational(0)


def in_one_style(first: Value, second: Value, digits: int = SHOWN_DIGITS) -> tuple[Expr, Expr]:
    """Two values in one style, so that they can be compared by eye."""
    short = all(isinstance(value, fmpq) and value.height_bits() <= SHORT_BITS for value in (first, second))
    return (shown(first), shown(second)) if short else (decimal(first, digits), decimal(second, digits))


def coordinates(space: Space, point: Point, instance: Instance) -> dict[Symbol, Expr]:
    """The sizes, then the variables that the two formulas use or depend on."""
    used = variables(*instance.terms, *map(space.reduced, instance.terms))
    values = {**instance.sizes, **{name: space.gauge.value(space.reduced(name), point) for name in used}}
    return {name.value: _coordinate(value) for name, value in values.items()}


def _coordinate(value: Value) -> Expr:
    """A point very near a simple one is written as a sum, since its digits would only show the simple one."""
    if not isinstance(value, fmpq):
        return decimal(value, MOST_DIGITS)
    if value.height_bits() <= MAX_POINT_BITS:
        return Rational(int(value.p), int(value.q))
    margin = abs(value) / 10**12
    near = simplest(value - margin, value + margin)
    if near.height_bits() <= SHORT_BITS:
        return Add(shown(near), decimal(value - near), evaluate=False)
    return Rational(int(value.p)) if value.q == 1 and abs(value) < 10**40 else decimal(value, MOST_DIGITS)
