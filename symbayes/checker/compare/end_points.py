"""Decimals as end points: x > 0.693 stands for x > ln 2."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from itertools import permutations

from flint import arb, fmpq

from symbayes.checker.compare.comparison import Comparison
from symbayes.checker.compare.decimals import DEFAULT_TOLERANCE, Tolerance, fit
from symbayes.checker.search.gauge import Sign, constant
from symbayes.checker.search.lines import Line
from symbayes.checker.search.logic import excess, relations
from symbayes.checker.search.rationals import as_fmpq
from symbayes.checker.search.space import Space
from symbayes.checker.search.subterms import has, variables
from symbayes.notation.decimals import Rounded
from symbayes.proof.balls import Point, Value
from symbayes.proof.terms import MINUS_ONE, ZERO, Term, replace

DESCENTS = 2  # along each variable, on the way to a boundary


@dataclass(frozen=True)
class Leeway:
    """What may differ: the rounding of the answer's decimals, found by value, and unless `strict` the end points."""

    decimals: Mapping[Fraction, Rounded] = field(default_factory=dict)
    tolerance: Tolerance = None
    strict: bool = False


def with_exact_ends(
    answer: Term, key: Term, leeway: Leeway, space: Space, bases: Sequence[Point]
) -> tuple[Term, list[Comparison]]:
    """The answer with the key's end point in place of each decimal that is a rounding of one, and how fair each is."""
    changes, roundings = {}, []
    for relation in dict.fromkeys(relations(answer)):
        for end, measure, rebuilt in _ends(relation):
            names = [name for name in variables(measure) if name not in space.whole]
            if end.op != "number" or end.value not in leeway.decimals or not names:
                continue
            lines = (space.line(base, name) for base in _towards(relation, bases, space) for name in names)
            if (rounded := _rounding(end, measure, key, lines, leeway)) is not None:
                changes[relation] = rebuilt(constant(rounded[0]))
                roundings.append(rounded[1])
    return replace(answer, changes), roundings


def _rounding(
    end: Term, measure: Term, key: Term, lines: Iterable[Line], leeway: Leeway
) -> tuple[Value, Comparison] | None:
    """The key's end point that a typed decimal stands for, and how fair a rounding of it that is."""
    typed = as_fmpq(end.value)
    # Three digits of x + 1000 or of Φ(x) may say nothing of x, so there the boundary itself must be close.
    shows_the_variable = _shows_the_variable(measure, key)
    for line in lines:
        if (true := _nearest_end(end, measure, key, line, close=not shows_the_variable)) is None:
            continue
        if arb(line.gauge.minus(true, typed)).contains(0):  # the decimal may be the end point itself
            return None
        rounding = fit(typed, leeway.decimals[end.value], true, leeway.tolerance, line.gauge.bits)
        # So too if it is merely near in x² - 20x < -99.9, whose constant is mostly the square of the centre.
        doubtful = rounding.loose and leeway.tolerance is None and measure.op == "add" and has(measure, "pow")
        if not doubtful or _nearest_end(end, measure, key, line, close=True) is not None:
            return (true, rounding) if rounding.matches or rounding.coarse else None
    return None


def _towards(relation: Term, bases: Sequence[Point], space: Space) -> Iterator[Point]:
    """The bases, and then points ever nearer to a relation's boundary, since lines through those may miss a circle."""
    yield from bases
    point, gap = bases[0], excess(relation)
    for name in variables(relation) * DESCENTS:
        line = space.line(point, name)
        values = {cut: space.gauge.value(gap, line.at(cut)) for cut in line.cuts(gap)}
        if sizes := {cut: abs(arb(value)).mid() for cut, value in values.items() if not isinstance(value, Sign)}:
            yield (point := line.at(min(sizes, key=sizes.__getitem__)))
    yield dict.fromkeys(point, fmpq(0))


def _ends(relation: Term) -> Iterator[tuple[Term, Term, Callable[[Term], Term]]]:
    """Each term that may be an end point, what it is a value of, and the relation with another in its place."""

    def rebuilt(side: Term, end: Term, other: Term) -> Term:
        return Term(relation.op, (replace(arg, {end: other}) if arg is side else arg for arg in relation.args))

    for side, opposite in permutations(relation.args, 2):
        yield side, opposite, partial(rebuilt, side, side)
        for name, shift in permutations(side.args) if (opposite, side.op, len(side.args)) == (ZERO, "add", 2) else ():
            if name.op == "name":  # as in x - 0.693 > 0
                subtracted = shift.op == "mul" and shift.args[:-1] == (MINUS_ONE,)
                end = shift.args[-1] if subtracted else shift
                yield end, name if subtracted else -name, partial(rebuilt, side, end)


def _nearest_end(end: Term, measure: Term, key: Term, line: Line, *, close: bool) -> Value | None:
    """Of the measure's values at the key's end points, or at those `close` to its own, the nearest to the typed end."""
    cuts = _ends_along(line, [excess(part) for part in relations(key)])
    # A relation with no end of its own, such as x² - 20x < -100.1, is no rounding of one that has.
    if not cuts or not (own := _ends_along(line, [measure - end])):
        return None
    if close:
        cuts = [cut for cut in cuts if any(abs(cut - at) <= abs(cut) * as_fmpq(DEFAULT_TOLERANCE) for at in own)]
    values = (line.gauge.value(measure, line.at(line.enclosed(cut))) for cut in cuts)
    real = [value for value in values if not isinstance(value, Sign)]
    return min(real, key=lambda value: abs(arb(line.gauge.minus(value, as_fmpq(end.value)))).mid(), default=None)


def _ends_along(line: Line, gaps: Sequence[Term]) -> list[fmpq]:
    """Where one of these numbers is 0. A line's own zeros include places where it only comes near."""

    def is_an_end(cut: fmpq) -> bool:
        return any(line.gauge.sign(gap, line.at(line.enclosed(cut))) in (Sign.ZERO, Sign.NEAR_ZERO) for gap in gaps)

    return list(filter(is_an_end, line.distinct(place for gap in gaps for place in line.zeros(gap))))


def _shows_the_variable(measure: Term, key: Term) -> bool:
    """Whether this is a variable, its size, square or negative, or a side of one of the key's own relations."""
    bare = measure.args[0] if measure.op == "abs" or (measure.op == "pow" and measure.args[1].whole == 2) else measure
    return (
        bare.op == "name"
        or bare in (-name for name in bare.names)
        or any(measure in part.args and not has(measure, "Phi") for part in relations(key))
    )
