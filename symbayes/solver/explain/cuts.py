"""The boundaries by name, and points on either side of them at which to try a claim about the regions."""

from collections.abc import Iterator, Mapping

from sympy import Expr, Rational, S

from symbayes.messages import Message, say
from symbayes.solver.claims import Claim, computed
from symbayes.solver.explain.names import Names
from symbayes.solver.numbers import is_exact
from symbayes.solver.space import Crossing, Span

NEAR = Rational(1, 10**9)


def cut_claims(names: Names) -> Iterator[Claim]:
    for crossing in names.solution.crossings:
        if crossing.point in names.cuts:
            yield computed(
                _reason(names, crossing),
                names.cuts[crossing.point],
                crossing.point,
                digits=names.digits(crossing.point),
            )


def _reason(names: Names, crossing: Crossing) -> Message:
    problem = names.solution.problem
    if problem.constraint is not None:
        where = say("Place a boundary at this point. The held error, worked out below, confirms it.")
    elif problem.criterion == "minimax":
        where = say("Place a boundary at this point. The two risks, worked out below, confirm it.")
    else:
        left, right = (names.action(index) for index in crossing.actions)
        where = say("Name the point where {left} and {right} are equally good.", left=left, right=right)
    if is_exact(crossing.point):
        return where
    return say(
        "{sentence} That point has no closed form here, so it is enclosed by interval arithmetic.", sentence=where
    )


def trials(names: Names) -> tuple[Mapping[Expr, Expr], ...]:
    """A point just inside each end of each cell, and one in its middle. With free parameters there are none."""
    if names.solution.problem.parameters:
        return ()
    return tuple({names.variable: point} for span, _ in names.spans for point in _points(span))


def _points(span: Span) -> list[Expr]:
    ends = [end for end in (span.low, span.high) if end not in (S.Infinity, S.NegativeInfinity)] or [S.Zero]
    if span.whole:
        return ends
    low = span.low if span.low in ends else ends[0] - 1 - abs(ends[0])
    high = span.high if span.high in ends else ends[-1] + 1 + abs(ends[-1])
    return [low + share * (high - low) for share in (NEAR, S.Half, 1 - NEAR)]
