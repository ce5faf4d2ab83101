"""Decimals as end points: x > 0.693 stands for x > ln 2."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction

from flint import arb

from symbayes.checker.comparison import Comparison
from symbayes.checker.rounding import DEFAULT_TOLERANCE, Tolerance, exact, fit
from symbayes.checker.search.conditions import excess, has, relations, variables
from symbayes.checker.search.gauge import Point, Sign, Value, constant
from symbayes.checker.search.lines import Line
from symbayes.checker.search.points import Space
from symbayes.notation.decimals import Rounded
from symbayes.proof.terms import Term, replace


@dataclass(frozen=True)
class Leeway:
    """What may differ: the rounding of the answer's decimals, found by value, and unless `strict` the end points."""

    decimals: Mapping[Fraction, Rounded] = field(default_factory=dict)
    tolerance: Tolerance = None
    strict: bool = False


def with_exact_ends(
    answer: Term, key: Term, leeway: Leeway, space: Space, base: Point
) -> tuple[Term, list[Comparison]]:
    """The answer with the key's end point in place of each decimal that is a rounding of one, and how fair each is."""
    changes, roundings = {}, []
    for relation in dict.fromkeys(relations(answer)):
        for end, measure in (relation.args, relation.args[::-1]) if len(relation.args) == 2 else ():
            names = [name for name in variables(measure) if name not in space.whole]
            if end.op != "number" or end.value not in leeway.decimals or not names:
                continue
            typed, true = exact(end.value), _nearest_end(end, measure, key, space.line(base, names[0]))
            if true is None or true == typed:
                continue
            rounding = fit(typed, leeway.decimals[end.value], true, leeway.tolerance, space.gauge.bits)
            if rounding.matches or rounding.coarse:
                changes[relation] = Term(relation.op, (constant(true) if arg is end else arg for arg in relation.args))
                roundings.append(rounding)
    return replace(answer, changes), roundings


def _nearest_end(end: Term, measure: Term, key: Term, line: Line) -> Value | None:
    """Of the measure's values at the key's end points, the one nearest to the typed end."""
    cuts = line.distinct(place for part in relations(key) for place in line.zeros(excess(part)))
    # Three digits of x + 1000 or of Φ(x) may say nothing of x, so there the end itself must be close.
    if not _is_plain(measure, key):
        own = line.zeros(measure - end)
        cuts = [cut for cut in cuts if any(abs(cut - at) <= abs(cut) * exact(DEFAULT_TOLERANCE) for at in own)]
    values = (line.gauge.value(measure, line.at(line.enclosed(cut))) for cut in cuts)
    real = [value for value in values if not isinstance(value, Sign)]
    return min(real, key=lambda value: abs(arb(line.gauge.minus(value, exact(end.value)))).mid(), default=None)


def _is_plain(measure: Term, key: Term) -> bool:
    """Whether this is a variable, its size or square, or a side of one of the key's own relations."""
    bare = measure.args[0] if measure.op == "abs" or (measure.op == "pow" and measure.args[1].whole == 2) else measure
    return bare.op == "name" or any(measure in part.args and not has(measure, "Phi") for part in relations(key))
