"""Gather equivalent answers, for a summary of a class."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import groupby, islice
from zlib import crc32

from flint import arb, fmpq
from sympy import Basic, Expr, FiniteSet, MatrixBase

from symbayes.checker.compare import as_condition
from symbayes.checker.search.conditions import excess, positive_form, relations, truth, variables
from symbayes.checker.search.gauge import Clock, Gauge, OutOfTime, Point, Sign, Value
from symbayes.checker.search.lines import Line
from symbayes.checker.search.points import Space, irregular
from symbayes.checker.search.rationals import gaps, simplest
from symbayes.checker.verdict import Verdict
from symbayes.notation.functions import symbol
from symbayes.notation.reader import parse_assumptions
from symbayes.proof.balls import precision
from symbayes.proof.reading import read
from symbayes.proof.terms import NotProved, Term

NUMBER_DIGITS = 3  # so that 0.667, 0.6667 and 2/3 are one answer
FORMULA_DIGITS = 12
POINTS = 3
SECONDS = 0.05  # for each answer
BITS = 128


def group(verdicts: Sequence[Verdict], assume: Iterable[str | Basic] = ()) -> list[list[int]]:
    """The indexes of the answers that have the same values at a few points, the largest group first.

    This is for counting only, and is no ground for a mark.

    >>> from symbayes import check
    >>> group([check(answer, "2*p*(1 - p)") for answer in ("2p", "p(1-p)", "p - p^2")])
    [[1, 2], [0]]
    """
    points = _points(assume)
    prints: dict[Basic | None, Hashable | None] = {None: None}
    groups: dict[Hashable, list[int]] = {}
    for index, verdict in enumerate(verdicts):
        if verdict.answer not in prints:
            try:
                prints[verdict.answer] = _fingerprint(verdict.answer, points, Gauge(Clock(SECONDS), BITS))
            except (NotProved, OutOfTime):
                prints[verdict.answer] = None
        groups.setdefault(prints[verdict.answer] or verdict.read_as or verdict.excerpt, []).append(index)
    return sorted(groups.values(), key=len, reverse=True)


def _points(assume: Iterable[str | Basic]) -> list[Point]:
    gauge = Gauge(Clock(), BITS)
    try:
        space = Space(map(read, parse_assumptions(assume)), (), (), gauge)
        found = islice(space.points(irregular), POINTS)
        return [{name.value: gauge.value(space.reduced(name), point) for name in space.names} for point in found] or [
            {}
        ]
    except (NotProved, OutOfTime):
        return [{}]


def _fingerprint(answer: Basic, points: Sequence[Point], gauge: Gauge) -> Hashable:
    if isinstance(answer, MatrixBase):
        return "matrix", *(_fingerprint(entry, points, gauge) for entry in answer)
    if isinstance(answer, FiniteSet):
        return "points", frozenset(_fingerprint(entry, points, gauge) for entry in answer.args)
    term = read(answer) if isinstance(answer, Expr) else positive_form(read(as_condition(answer, symbol("x"))))
    names = variables(term)
    filled = [_filled(point, names, at) for at, point in enumerate(points if names else points[:1])]
    if isinstance(answer, Expr):
        values = tuple(
            _digits(gauge.value(term, point), FORMULA_DIGITS if names else NUMBER_DIGITS) for point in filled
        )
        return values if any(values) else str(answer)
    return "set", *(_stretches(term, Line(point, name, gauge)) for point in filled for name in names[:2])


def _filled(point: Point, names: Sequence[Term], seed: int) -> Point:
    """A name that the assumptions leave free takes a positive value that depends on nothing but itself."""
    return {name.value: fmpq(crc32(f"{seed}{name}".encode()) % 997 + 1, 499) for name in names} | dict(point)


def _stretches(claim: Term, line: Line) -> Hashable:
    """Where along a line the claim's truth changes, and what it changes to."""
    cuts = line.cuts(*map(excess, relations(claim)))
    runs = groupby(gaps(cuts), lambda gap: truth(claim, line.gauge, line.at(simplest(*gap))))
    starts = [(holds, next(run)[0]) for holds, run in runs]
    changes = [(holds, None if low is None else _digits(low, NUMBER_DIGITS)) for holds, low in starts]
    if len(changes) == 1:  # an equation holds only at its cuts
        on = (cut for cut in cuts if truth(claim, line.gauge, line.at(line.enclosed(cut)), on_root=True))
        changes += [(None, _digits(cut, NUMBER_DIGITS)) for cut in on if not changes[0][0]]
    return str(line.name), *changes


def _digits(value: Value | Sign, digits: int) -> str | None:
    if isinstance(value, Sign):
        return None
    with precision(BITS):
        return "0" if arb(value).contains(0) else str(arb(value).mid().str(digits, radius=False))
