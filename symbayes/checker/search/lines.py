"""A line along one variable, and the places on it where a formula changes its character."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any

from flint import arb, arb_poly, fmpq, fmpq_poly

from symbayes.checker.search.gauge import Gauge, Sign
from symbayes.checker.search.logic import excess
from symbayes.checker.search.rationals import simplest
from symbayes.checker.search.roots import Scan, polynomial_roots
from symbayes.checker.search.subterms import variables
from symbayes.proof.balls import Point, Value, precision
from symbayes.proof.terms import PI, RELATIONS, ZERO, Phi, Phi_inv, Term, absolute, add, exp, log, mul, parts

MAX_DEGREE = 40  # beyond it a polynomial is scanned like any other function

Ratio = tuple[Any, Any]  # of two polynomials
_INVERSES = {"exp": log, "log": exp, "Phi": Phi_inv, "Phi_inv": Phi}


def switches(term: Term) -> Iterator[Term]:
    """The numbers at whose zeros a formula may bend, jump, peak, blow up or stop being real."""
    for part in parts(term):
        if part.op in ("min", "max"):
            yield part.args[0] - part.args[1]
        elif part.op in RELATIONS:
            yield part.args[0] if part.op == "integer" else excess(part)
        elif part.op not in ("add", "mul", "if", "and", "or", "not", "implies", "iff"):
            yield from part.args
            if part.op == "floor":
                yield from (part.args[0] - 1, part.args[0] + 1)
            elif part.op == "binomial":
                yield part.args[0] - part.args[1]
            yield from (excess(condition) for condition in part.conditions if condition.op in ("<", "<="))


@dataclass
class Line:
    """The points that differ from `base` only in the value of `name`."""

    base: Point
    name: Term
    gauge: Gauge
    claims: Sequence[Term] = ()  # what holds at every point that matters
    crowded: bool = False  # some function may have more roots than were found
    scans: int = 0  # each costs as much as many lines of polynomials
    _zeros: dict[Term, list[fmpq]] = field(default_factory=dict)
    _cores: dict[Term, list[fmpq]] = field(default_factory=dict)

    def at(self, value: Value) -> Point:
        return {**self.base, self.name.value: value}

    def cuts(self, *terms: Term) -> list[fmpq]:
        """The zeros and turning points of these numbers and of their switches, in order and without repeats."""
        places = (place for term in terms for each in (term, *switches(term)) for place in self.zeros(each))
        return self.distinct(places)

    def landmarks(self, *terms: Term) -> list[fmpq]:
        """The same, for their switches only."""
        return self.distinct(place for term in terms for each in switches(term) for place in self.zeros(each))

    def enclosed(self, cut: fmpq) -> Value:
        """What a cut stands for: itself if it is a short fraction, and otherwise a ball around it."""
        if cut.height_bits() <= self.gauge.bits // 16:
            return cut
        with precision(self.gauge.bits):
            return arb(cut) * arb(1, self.gauge.resolution)

    def zeros(self, term: Term) -> list[fmpq]:
        if self.name not in term.names:
            return []
        if term not in self._zeros:
            self._zeros[term] = [place for core in self._peeled(term, ZERO) for place in self._roots(core)]
        return self._zeros[term]

    def _peeled(self, term: Term, level: Term) -> list[Term]:
        """Simpler terms that vanish wherever this one equals the level, found by undoing its outer operations."""
        if (sign := self.gauge.sign(level, self.base)) in (Sign.UNDEFINED, Sign.UNSURE):
            self.crowded |= sign is Sign.UNSURE
            return []
        varying = [arg for arg in term.args if self.name in arg.names]
        if term.op in ("min", "max") or (sign is Sign.ZERO and term.op in ("mul", "pow", "abs", "exp", "Phi")):
            return [core for arg in varying for core in self._peeled(arg, level)]
        if len(varying) == 1 and (levels := _inner_levels(term, varying[0], level)):
            return [core for each in levels for core in self._peeled(varying[0], each)]
        return [term if sign is Sign.ZERO else term - level]

    def _roots(self, term: Term) -> list[fmpq]:
        if term not in self._cores:
            self._cores[term] = self._solved(term)
        return self._cores[term]

    def _solved(self, term: Term) -> list[fmpq]:
        with precision(self.gauge.bits):
            ratio = self._ratio(term)
        if ratio is not None and (roots := polynomial_roots(ratio[0], self.gauge)) is not None:
            return roots
        low, high = self._window

        def function(place: fmpq) -> Value | Sign:
            outside = (low is not None and place < low) or (high is not None and place > high)
            return Sign.UNSURE if outside else self.gauge.value(term, self.at(place))

        self.scans += 1
        seeds = [*self._seeds(term), *(end for end in (low, high) if end is not None)]
        scan = Scan(function, seeds, self.gauge, fine=len(variables(term)) == 1)
        self.crowded |= scan.crowded or ratio is not None
        return scan.roots_and_dips

    @cached_property
    def _window(self) -> tuple[fmpq | None, fmpq | None]:
        """The ends that the linear bounds set, beyond which nothing need be scanned."""
        lows: list[fmpq] = []
        highs: list[fmpq] = []
        for bound in (claim for claim in self.claims if claim.op in ("<", "<=") and self.name in claim.names):
            with precision(self.gauge.bits):
                top, bottom = self._ratio(excess(bound)) or (None, None)
            if isinstance(top, fmpq_poly) and top.degree() == 1 and bottom == 1:
                (highs if top[1] > 0 else lows).append(-top[0] / top[1])
        return max(lows, default=None), min(highs, default=None)

    def _seeds(self, term: Term) -> list[fmpq]:
        """Where to look for a term's roots: at its landmarks, and at the roots of its rational part."""
        addends = list(_addends(term))
        with precision(self.gauge.bits):
            ratios = [ratio for ratio in map(self._ratio, addends) if ratio is not None]
            top = reduce(_plus, ratios)[0] if ratios else fmpq_poly([])
        roots = polynomial_roots(top, self.gauge) if top.degree() <= MAX_DEGREE else None
        return self.distinct([*self.landmarks(term), *(roots or ())])

    def _ratio(self, term: Term) -> Ratio | None:
        """The term as a ratio of polynomials in the line's variable, if it is one of modest degree."""
        one = fmpq_poly([1])
        if self.name not in term.names:
            value = self.gauge.value(term, self.base)
            if isinstance(value, Sign):
                return fmpq_poly([]), one
            return (arb_poly if isinstance(value, arb) else fmpq_poly)([value]), one
        if term == self.name:
            return fmpq_poly([0, 1]), one
        power = term.args[1].whole if term.op == "pow" else None
        if term.op not in ("add", "mul") and (power is None or abs(power) > MAX_DEGREE):
            return None
        ratios = []
        for arg in term.args:
            if (ratio := self._ratio(arg)) is None:
                return None
            ratios.append(ratio)
        if power is None:
            result = reduce(_plus if term.op == "add" else _times, ratios)
        else:
            top, bottom = ratios[0] if power > 0 else ratios[0][::-1]
            result = top ** abs(power), bottom ** abs(power)
        return result if max(each.degree() for each in result) <= MAX_DEGREE else None

    def distinct(self, places: Iterable[fmpq]) -> list[fmpq]:
        kept: list[fmpq] = []
        for place in sorted({self._tidied(place) for place in places}):
            if not kept or place - kept[-1] > abs(place) * self.gauge.resolution / 2:
                kept.append(place)
        return kept

    def _tidied(self, place: fmpq) -> fmpq:
        """The short fraction that an approximate root stands for, if there is one."""
        if place.height_bits() <= (short := self.gauge.bits // 16):
            return place
        margin = abs(place) * self.gauge.resolution / 4
        near = simplest(place - margin, place + margin)
        return near if near.height_bits() <= short else place


def _inner_levels(term: Term, inner: Term, level: Term) -> list[Term]:
    """The values of an operation's one varying argument at which it may equal the level. Some may not be real."""
    fixed = [arg for arg in term.args if arg is not inner]
    match term.op:
        case "add":
            return [level - add(*fixed)]
        case "mul":
            return [level / mul(*fixed)]
        case "abs":
            return [level, -level]
        case "pow" if inner is term.args[1]:
            return [log(level) / log(fixed[0])]
        case "pow":
            return [size := absolute(level) ** fixed[0] ** -1, -size]
        case "sin" | "cos":  # only a period on each side of 0
            angle, shift = Term("asin", (level,)), PI / 2 if term.op == "cos" else ZERO
            return [PI * turns + (-angle if turns % 2 else angle) - shift for turns in range(-2, 3)]
    return [_INVERSES[term.op](level)] if term.op in _INVERSES else []


def _addends(term: Term) -> Iterator[Term]:
    if term.op == "add":
        yield from (part for arg in term.args for part in _addends(arg))
    elif term.op == "mul" and len(term.args) == 2 and term.args[0].op == "number":
        yield from (term.args[0] * part for part in _addends(term.args[1]))
    else:
        yield term


def _plus(a: Ratio, b: Ratio) -> Ratio:
    return a[0] * b[1] + b[0] * a[1], a[1] * b[1]


def _times(a: Ratio, b: Ratio) -> Ratio:
    return a[0] * b[0], a[1] * b[1]
