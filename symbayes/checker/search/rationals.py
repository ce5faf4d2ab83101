"""Fractions that are easy to read."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import pairwise

from flint import arb, fmpq
from sympy import Rational

from symbayes.checker.search.gauge import magnitude
from symbayes.proof.balls import Value

MAX_MAGNITUDE = 100_000  # bits; a larger or smaller ball is never written out as a fraction


def as_fraction(number: fmpq | Rational) -> Fraction:
    return Fraction(int(number.p), int(number.q))


def as_fmpq(number: Fraction | Rational) -> fmpq:
    return fmpq(int(number.numerator), int(number.denominator))


def middle(value: Value) -> fmpq | None:
    """A fraction at the middle of a ball: 0 if the ball holds 0, and None if it would be too long."""
    if not isinstance(value, arb):
        return value
    if value.contains(0):
        return fmpq(0)
    return value.mid().fmpq() if abs(magnitude(value)) < MAX_MAGNITUDE else None


def simplest(low: fmpq | None, high: fmpq | None) -> fmpq:
    """The fraction with the least denominator strictly between two ends, where None is infinite.

    >>> simplest(fmpq(7, 10), fmpq(4, 5)), simplest(fmpq(3), None), simplest(None, fmpq(1))
    (3/4, 4, 0)
    """
    if high is not None and high <= 0:
        return -simplest(-high, None if low is None else -low)
    if low is None or low < 0:
        return fmpq(0)
    wholes = []  # the continued fraction that the two ends share
    while high is not None and (whole := low.floor()) + 1 >= high:
        wholes.append(whole)
        low, high = 1 / (high - whole), None if low == whole else 1 / (low - whole)
    result = fmpq(low.floor() + 1)
    for whole in reversed(wholes):
        result = whole + 1 / result
    return result


def plainest(low: fmpq | None, high: fmpq | None) -> fmpq:
    """A simple fraction strictly between two ends, or else the decimal with the fewest digits.

    >>> plainest(fmpq(3, 10), fmpq(2, 5)), plainest(fmpq(68, 100), fmpq(6931, 10000))
    (1/3, 69/100)
    """
    simple = simplest(low, high)
    if low is None or high is None or simple.height_bits() <= 3:
        return simple
    step = fmpq(10) ** (magnitude(high - low) * 30103 // 100000 + 2)
    while (place := ((low / step).floor() + 1) * step) >= high:
        step /= 10
    return place


def gaps(cuts: Iterable[fmpq]) -> Iterator[tuple[fmpq | None, fmpq | None]]:
    """The open intervals into which sorted points cut the line."""
    return pairwise((None, *cuts, None))


def inside(low: fmpq | None, high: fmpq | None, share: fmpq) -> fmpq:
    """The point at this share, between 0 and 1, of the way across an interval that may be infinite."""
    odds = share / (1 - share)
    if low is None:
        return odds - 1 / odds if high is None else high - (1 + abs(high)) / odds
    return low + (1 + abs(low)) * odds if high is None else low + (high - low) * share
