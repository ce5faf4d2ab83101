"""Equations that must hold together. No line through a general point meets their solutions."""

from collections.abc import Sequence
from itertools import chain, product

from symbayes.checker.search.gauge import Sign
from symbayes.checker.search.pools import irregular
from symbayes.checker.search.space import Space
from symbayes.proof.balls import Point
from symbayes.proof.prover import establish
from symbayes.proof.terms import RELATIONS, NotProved, Term, both, negated

MAX_SYSTEMS = 256


def systems(claim: Term) -> list[tuple[Term, ...]]:
    """For each way in which a claim can hold, the equations that must then hold together."""
    if claim.op in RELATIONS:
        return [(claim,) if claim.op == "=" else ()]
    if claim.op == "or":
        return list(dict.fromkeys(system for arg in claim.args for system in systems(arg)))
    joined: list[tuple[Term, ...]] = [()]
    for arg in claim.args:
        joined = list(dict.fromkeys(first + second for first, second in product(joined, systems(arg))))
        if len(joined) > MAX_SYSTEMS:
            raise NotProved("too many systems of equations")
    return joined


def solutions(space: Space, equations: Sequence[Term], watched: Sequence[Term]) -> list[Point] | None:
    """Points that solve some equations all at once, or None if any kind of them may be missed.

    Along a variable that the equations leave free, there is one for each sign of the watched numbers.
    """
    system = Space((*space.claims, *equations), (), space.free, space.gauge)
    if system.curved or (start := next(system.points(irregular), None)) is None:
        return [] if establish(negated(both(*equations)), space.claims, space.gauge.clock.for_proof()) else None
    points = [start]
    for name in (name for name in system.free if name in system.pinned):
        lines = [system.line(point, name) for point in points]
        points = [point for line in lines for point in system.on(line, line.cuts(*system.edges(name)))]
        if not points or any(line.crowded for line in lines):
            return None
    left_free = [name for name in system.free if name not in system.pinned]
    for name, point in product(left_free, tuple(points)):
        line = system.line(point, name)
        cuts = line.cuts(*map(system.reduced, watched), *system.edges(name))
        points += chain(system.on(line, cuts), *system.along(line, cuts))
    points = [{name.value: space.gauge.value(system.reduced(name), point) for name in space.free} for point in points]
    return None if any(isinstance(value, Sign) for point in points for value in point.values()) else points
