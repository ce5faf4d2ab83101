"""Where a function of one variable vanishes, or comes near to it. These only propose points, so none is trusted."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any

from flint import arb, fmpq, fmpq_poly

from symbayes.checker.search.gauge import Gauge, Sign, sign_of
from symbayes.checker.search.rationals import middle
from symbayes.proof.balls import Value, precision

MAX_POLYNOMIAL_BITS = 8000  # degree times length, since close roots take long to part and nothing can interrupt it
MAX_ROOTS = 12  # of one function; a periodic one has no end of them

Function = Callable[[fmpq], Value | Sign]
_SURE = (Sign.NEGATIVE, Sign.POSITIVE)
# How far from a landmark to look, on each side.
_DECADES = tuple(fmpq(10) ** k for k in (-18, -12, -9, -6, -4, -3, -2, -1, 0, 1, 2, 3, 4, 6, 9, 12, 18))
_FINE = (*_DECADES, fmpq(1, 4), fmpq(1, 2), *map(fmpq, (2, 3, 5, 7, 15, 20, 30, 50, 200, 500)))
_COARSE = (*(fmpq(10) ** k for k in (-9, -3, -1, 0, 1, 3, 9)), fmpq(1, 3), fmpq(3), fmpq(50))


def polynomial_roots(polynomial: Any, gauge: Gauge) -> list[fmpq] | None:
    """The real roots and turning points. The coefficients may be balls; None if they are too long to work with."""
    coefficients = [middle(each) for each in polynomial.coeffs()]
    if any(each is None for each in coefficients):
        return None
    exact = fmpq_poly(coefficients)
    if exact.degree() > 1 and exact.degree() * exact.numer().height_bits() > MAX_POLYNOMIAL_BITS + 2 * gauge.bits:
        return None
    return [root for each in (exact, exact.derivative()) if each.degree() > 0 for root in _real_roots(each, gauge)]


def _real_roots(polynomial: fmpq_poly, gauge: Gauge) -> Iterator[fmpq]:
    for factor, _ in [(polynomial, 1)] if polynomial.degree() == 1 else polynomial.factor()[1]:
        if factor.degree() == 1:
            yield -factor[0] / factor[1]
        else:
            with precision(gauge.bits):
                roots = factor.complex_roots()
            yield from (root.real.mid().fmpq() for root, _ in roots if root.imag == 0)


class Scan:
    """A search along the whole line, which looks closest around the landmarks and around each root that it finds.

    With several variables it is one of many lines, and need not be `fine`.
    """

    def __init__(self, function: Function, landmarks: Iterable[fmpq], gauge: Gauge, fine: bool) -> None:
        self.function, self.gauge = function, gauge
        self.values: dict[fmpq, Value | Sign] = {}
        self.roots_and_dips: list[fmpq] = []
        self.crowded = False  # there were more roots than it kept
        utmost = (fmpq(1 << gauge.bits), fmpq(1, 1 << gauge.bits))
        self._look_around({fmpq(0), *landmarks}, (*(_FINE if fine else _COARSE), *utmost))
        if fine and not self.crowded:
            self._look_around(list(self.roots_and_dips), _DECADES)

    def _look_around(self, centres: Iterable[fmpq], offsets: Iterable[fmpq]) -> None:
        steps = [0, *(side * offset for offset in offsets for side in (-1, 1))]
        for place in {centre + step for centre in centres for step in steps} - self.values.keys():
            self.values[place] = self.function(place)
        # A dip may cross zero and come back between two points, so its lowest point joins them first.
        dips = [
            (low, high) for low, high in self._dips() if not any(low <= known <= high for known in self.roots_and_dips)
        ]
        for place in self._refined(self._slope, dips):
            self.values[place] = self.function(place)
        self.roots_and_dips += (place for place in self._zeros() if place not in self.roots_and_dips)
        for place in self._refined(self.function, list(self._crossings())):
            self.values[place] = Sign.NEAR_ZERO

    def _refined(self, function: Function, brackets: list[tuple[fmpq, fmpq]]) -> list[fmpq]:
        self.crowded |= len(brackets) > MAX_ROOTS
        nearest = sorted(brackets, key=lambda pair: abs(pair[0]))[:MAX_ROOTS]
        places = [place for pair in nearest if (place := self._root(function, *pair)) is not None]
        self.roots_and_dips += places
        return places

    def _dips(self) -> Iterator[tuple[fmpq, fmpq]]:
        places = sorted(self.values)
        for three in zip(places, places[1:], places[2:], strict=False):
            left, centre, right = values = [self.values[place] for place in three]
            if sign_of(left) in _SURE and all(sign_of(value) is sign_of(left) for value in values):
                with precision(self.gauge.bits):
                    if abs(arb(left)) > abs(arb(centre)) and not abs(arb(centre)) > abs(arb(right)):
                        yield three[0], three[2]

    def _zeros(self) -> Iterator[fmpq]:
        """Points that hit a root. Where a tail only sinks below the rounding, the next point is near zero too."""
        places = sorted(self.values)
        signs = [sign_of(self.values[place]) for place in places]
        for place, before, sign, after in zip(places[1:], signs, signs[1:], signs[2:], strict=False):
            sure = (before in _SURE) + (after in _SURE)
            if (sign is Sign.ZERO and sure) or (
                sign is Sign.NEAR_ZERO and sure and Sign.NEAR_ZERO not in (before, after)
            ):
                yield place

    def _crossings(self) -> Iterator[tuple[fmpq, fmpq]]:
        for low, high in pairwise(sorted(self.values)):
            if {sign_of(self.values[low]), sign_of(self.values[high])} == set(_SURE):
                yield low, high

    def _slope(self, place: fmpq) -> Value | Sign:
        step = (abs(place) or 1) * self.gauge.resolution
        after, before = self.function(place + step), self.function(place - step)
        return Sign.UNSURE if isinstance(after, Sign) or isinstance(before, Sign) else self.gauge.minus(after, before)

    def _root(self, function: Function, low: fmpq, high: fmpq) -> fmpq | None:
        """Ridders' method, which halves the bracket at least, and near a simple root doubles the digits."""
        ends = [(low, function(low)), (high, function(high))]
        if {sign_of(value) for _, value in ends} != set(_SURE):
            return None
        while True:
            (low, at_low), (high, at_high) = ends
            centre = (low + high) / 2
            if high - low < max(abs(centre) * self.gauge.resolution / 1024, self.gauge.resolution**5):
                return centre
            tried = [(centre, function(centre))]
            if sign_of(tried[0][1]) in _SURE:
                guess = self._ridders(low, centre, at_low, tried[0][1], at_high)
                margin = abs(guess) * self.gauge.resolution / 4096
                tried += [(place, function(place)) for place in (guess - margin, guess + margin) if low < place < high]
            for place, value in tried:
                if sign_of(value) not in _SURE:
                    return place
            row = sorted(ends + tried, key=lambda pair: pair[0])
            ends = next([a, b] for a, b in pairwise(row) if sign_of(a[1]) is not sign_of(b[1]))

    def _ridders(self, low: fmpq, centre: fmpq, at_low: Value, at_centre: Value, at_high: Value) -> fmpq:
        with precision(self.gauge.bits):
            share = (at_centre / arb(at_centre**2 - at_low * at_high).sqrt()).mid()
            guess = (centre + (centre - low) * (share if at_low > 0 else -share)).mid()
        return (middle(guess) if guess.is_finite() else None) or centre
