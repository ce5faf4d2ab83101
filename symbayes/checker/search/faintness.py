"""The precision at which no part of a formula can hide below the rounding, as e⁻⁹⁰⁰ does beside 1."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from symbayes.checker.search.gauge import BASE_BITS, Gauge, Point, Sign, magnitude, sign_of
from symbayes.proof.terms import FUNCTIONS, Term, parts

MAX_BITS = 24_000
PLAIN_DEPTH = 24  # bits; the base precision has room for several parts that lie this deep
ROOM = 8  # bits of precision for each bit of depth, since a root is trusted to only a share of them

# How many bits down a part of a formula lies at a point, or None where that point does not tell.
Depth = Callable[[Point], int | None]


def bits_for(terms: Sequence[Term], points: Sequence[Point], gauge: Gauge) -> int:
    """Enough bits for each part of the terms to show at one of the points. It may be more than MAX_BITS."""
    depth = max((_height(part) for part in parts(*terms) if part.op == "number"), default=0)
    depth = depth if depth > PLAIN_DEPTH else 0
    for measure in _measures(terms, gauge):
        least = None
        for point in points:
            if (found := measure(point)) is not None and (least := min(found, least or found)) <= PLAIN_DEPTH:
                break
        else:
            depth += least or 0
    return BASE_BITS + ROOM * depth


def _height(number: Term) -> int:
    return max(int(number.value.numerator).bit_length(), int(number.value.denominator).bit_length())


def _measures(terms: Sequence[Term], gauge: Gauge) -> Iterator[Depth]:
    for part in parts(*terms):
        if part.op == "add":
            yield from (partial(_addend, gauge, part, arg) for arg in part.args)
        elif part.op in FUNCTIONS and part.args and part.op not in ("abs", "min", "max"):
            yield partial(_argument, gauge, part)


def _size(gauge: Gauge, term: Term, point: Point) -> int | None:
    value = gauge.value(term, point)
    return magnitude(value) if sign_of(value) in (Sign.NEGATIVE, Sign.POSITIVE) else None


def _addend(gauge: Gauge, total: Term, addend: Term, point: Point) -> int | None:
    if (own := _size(gauge, addend, point)) is None:
        return None
    return max(size for arg in total.args if (size := _size(gauge, arg, point)) is not None) - own


def _argument(gauge: Gauge, call: Term, point: Point) -> int | None:
    """A function is nearly constant where its argument is tiny or huge, and a distribution function in its tail."""
    if (size := _size(gauge, call.args[-1], point)) is None:
        return None
    if call.op == "Phi" and gauge.sign(call.args[0], point) is Sign.POSITIVE and size > 0:
        return int(4 ** min(size, 64)) // 2
    if call.op in ("gamma_P", "gamma_Q") and size > 0:
        return int(2 ** min(size, 64))
    return 0 if call.op == "log" else abs(size)
