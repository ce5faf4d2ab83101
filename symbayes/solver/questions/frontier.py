"""The pairs of conditional risks, one under each of two classes, that no rule improves on.

They form a convex curve. The Bayes rule for any weights gives a point on it and the tangent there, so between two
known points the curve lies in the triangle of their chord and their tangents. The largest triangle is split first.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from sympy import Expr, Rational, S

from symbayes.messages import say
from symbayes.solver.facts import Facts
from symbayes.solver.numbers import value
from symbayes.solver.performance import confusion, total
from symbayes.solver.space import Space, Table, Unsolved

MAX_EXACT_WEIGHT = 10**12  # a longer fraction would make the next one longer still
NEGLIGIBLE = 1e-13


@dataclass(frozen=True)
class Point:
    """The risks of the rule that has the least weight·first + (1 − weight)·second."""

    weight: Expr
    exact: tuple[Expr, Expr]
    first: float
    second: float
    method: str | None  # how they were found, where they have no closed form


@dataclass(frozen=True)
class Frontier:
    """Points in order of falling first risk. `gaps` has the area of the triangle between each two."""

    points: tuple[Point, ...]
    gaps: tuple[float, ...]


def frontier(space: Space, losses: Table, facts: Facts, refinements: int, weights: Iterable[Expr] = ()) -> Frontier:
    """`weights` are those of points that must be among them."""
    points = [_point(space, losses, weight, facts) for weight in sorted({S.Zero, S.Half, S.One, *weights})]
    # Quadrature in the plane takes a hundred times as long as the other methods.
    refinements //= 3 if points[len(points) // 2].method == "quadrature" else 1
    straight: set[tuple[Point, Point]] = set()
    for _ in range(refinements):
        gaps = list(_gaps(points, straight))
        if (largest := max(gaps)) == 0:
            break
        index = gaps.index(largest)
        before, after = points[index : index + 2]
        found = _point(space, losses, _across(before, after), facts)
        if _depth(found, before) <= NEGLIGIBLE * (abs(before.first) + abs(before.second)) >= _depth(found, after):
            straight.add((before, after))
        else:
            points.insert(index + 1, found)
    return Frontier(tuple(points), tuple(_gaps(points, straight)))


def _point(space: Space, losses: Table, weight: Expr, facts: Facts) -> Point:
    partition = space.split(tuple((weight * first, (1 - weight) * second) for first, second in losses), facts)
    if (table := confusion(partition.cells, len(losses))) is None:
        raise Unsolved(partition.missing[0])
    if (method := partition.extras.get("method")) == "sampling":
        raise Unsolved(say("These errors can only be sampled, which is too slow and too rough for a whole curve."))
    first, second = (total((loss[j], row[j]) for loss, row in zip(losses, table, strict=True)) for j in (0, 1))
    return Point(weight, (first, second), value(first), value(second), method)


def _across(before: Point, after: Point) -> Expr:
    """The weight whose tangent runs parallel to the chord."""
    rise, fall = after.exact[1] - before.exact[1], before.exact[0] - after.exact[0]
    if rise.is_Rational and fall.is_Rational and (exact := rise / (rise + fall)).q <= MAX_EXACT_WEIGHT:
        return exact
    odds = Rational(f"{value(rise) / value(fall):.12g}")
    return odds / (1 + odds)


def _depth(tangent: Point, other: Point) -> float:
    """How far the other point lies above this one's tangent."""
    return float(tangent.weight) * (other.first - tangent.first) + float(1 - tangent.weight) * (
        other.second - tangent.second
    )


def _gaps(points: list[Point], straight: set[tuple[Point, Point]]) -> Iterator[float]:
    for before, after in pairwise(points):
        depths = _depth(before, after), _depth(after, before)
        flat = (before, after) in straight or min(depths) <= NEGLIGIBLE or before.weight >= after.weight
        yield 0.0 if flat else depths[0] * depths[1] / (2 * float(after.weight - before.weight))
