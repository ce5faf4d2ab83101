"""Points that satisfy the assumptions."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import cycle, islice
from random import Random

from flint import arb, fmpq

from symbayes.checker.search.elimination import eliminate
from symbayes.checker.search.gauge import Gauge
from symbayes.checker.search.lines import Line
from symbayes.checker.search.logic import conjuncts, excess, positive_form, relations, truth
from symbayes.checker.search.pools import READABLE, ROUND, Pool, extreme, readable
from symbayes.checker.search.rationals import as_fmpq, gaps, inside, middle, plainest, simplest
from symbayes.checker.search.subterms import variables
from symbayes.proof.balls import Point, Value
from symbayes.proof.points import candidate_point
from symbayes.proof.prover import establish
from symbayes.proof.terms import Term, both, negated, replace

SEED = 1
MAX_POINT_BITS = 50  # of a coordinate that is written out exactly
MAX_WALKED_NAMES = 6
DRAWS = 12  # fresh starts before the prover is asked for a point
_SHARES = (fmpq(389, 1009), fmpq(1, 10**9), 1 - fmpq(1, 10**9))  # of the way across a gap


def has_a_root(point: Point) -> bool:
    """Whether a coordinate is a ball, which stands for the irrational root inside it."""
    return any(isinstance(value, arb) for value in point.values())


def _easier(value: Value) -> Iterator[fmpq]:
    """Numbers that may serve in place of this one, the easiest first. A root's ball may stand for a long fraction."""
    if isinstance(value, fmpq) and value.height_bits() > 3:
        margins = (abs(value) / 10**digits for digits in (0, 1, 2, 3, 5, 8))
        yield from (*READABLE, *ROUND, *(plainest(value - margin, value + margin) for margin in margins))
    elif isinstance(value, arb) and (centre := middle(value)):
        margin = abs(centre) / 2 ** (2 * MAX_POINT_BITS + 8)
        if (fraction := simplest(centre - margin, centre + margin)).height_bits() <= MAX_POINT_BITS:
            yield fraction


class Space:
    """The values of the names in some terms at which the assumptions hold, and a key's `domain` too."""

    def __init__(
        self, assumptions: Iterable[Term], domain: Iterable[Term], terms: Iterable[Term], gauge: Gauge
    ) -> None:
        self.gauge, self.random = gauge, Random(SEED)
        claims = list(dict.fromkeys(conjuncts(positive_form(both(*assumptions)))))
        self.names = variables(*claims, *terms)
        self.whole = {claim.args[0] for claim in claims if claim.op == "integer"} & set(self.names)
        self.solved, claims = eliminate(claims, self.whole)
        self.claims = list(dict.fromkeys(claims + conjuncts(self.reduced(positive_form(both(*domain))))))
        self.free = [name for name in self.names if name not in self.solved]
        # A variable in an equality that is left cannot be moved by a small step.
        equalities = [part for claim in claims for part in relations(claim) if part.op == "="]
        self.pinned = variables(*equalities)
        self.curved = any(len(variables(part)) > 1 for part in equalities)  # no line then stays inside it
        self.continuous = [name for name in self.free if name not in self.whole and name not in self.pinned]

    def reduced(self, term: Term) -> Term:
        """The term in the free variables only."""
        return replace(term, self.solved) if self.solved else term

    def contains(self, point: Point, claims: Sequence[Term] | None = None, on_root: bool = False) -> bool:
        on_root = on_root or has_a_root(point)
        return all(truth(claim, self.gauge, point, on_root) for claim in (self.claims if claims is None else claims))

    def points(self, *pools: Pool) -> Iterator[Point]:
        """Points without end, from each pool in turn. There are none if none can be found."""
        last = None
        for pool in cycle(pools):
            last = self._drawn(pool) if last is None else self._drawn(pool, 1) or self._moved(last, pool)
            if last is None and (last := self.example()) is None:
                return
            yield last

    def example(self, *conditions: Term) -> Point | None:
        """A point that the prover proposes for these further conditions. Only the space's own are sure to hold."""
        model = candidate_point((*self.claims, *conditions), self.gauge.clock.for_proof())
        if model is None:
            return None
        point = {name.value: as_fmpq(model.get(name.value, Fraction(1))) for name in self.free}
        return point if self.contains(point) else None

    def line(self, point: Point, name: Term) -> Line:
        return Line(point, name, self.gauge, self.claims)

    def edges(self, name: Term) -> list[Term]:
        """The numbers whose zeros bound the space along this variable."""
        bounds = (part for claim in self.claims for part in relations(claim))
        return [excess(part) for part in bounds if part.op != "integer" and name in part.names]

    def walk_order(self, names: Sequence[Term]) -> list[Term]:
        """The variables for one walk, in random order."""
        return self.random.sample(names, min(len(names), MAX_WALKED_NAMES))

    def onward(self, point: Point, landmarks: Sequence[Point]) -> Point:
        """Where a walk goes on from: more often than not a landmark, so that it can home in on a small feature."""
        exact = [each for each in landmarks if has_a_root(point) or not has_a_root(each)]
        return self.random.choice([point, *exact, *exact])

    def along(self, line: Line, cuts: Sequence[fmpq]) -> Iterator[list[Point]]:
        """The space's points in each gap between the cuts, the simplest first."""
        for low, high in sorted(gaps(cuts), key=lambda gap: abs(simplest(*gap))):
            places = [plainest(low, high), *(inside(low, high, share) for share in _SHARES)]
            far = [(self.gauge.resolution, low), (1 - self.gauge.resolution, high)]
            places += (inside(low, high, share) for share, end in far if end is None)
            if line.name in self.whole:
                ends = [end.floor() + step for end in (low, high) if end is not None for step in (0, 1, -1)]
                places = [fmpq(n) for n in dict.fromkeys((*(place.floor() for place in places), *ends))]
            if points := [point for point in map(line.at, places) if self.contains(point)]:
                yield points

    def on(self, line: Line, cuts: Sequence[fmpq]) -> list[Point]:
        """The space's points at the cuts."""
        possible = (cut for cut in sorted(cuts, key=abs) if cut.q == 1 or line.name not in self.whole)
        points = (line.at(cut if line.name in self.whole else line.enclosed(cut)) for cut in possible)
        return [point for point in points if self.contains(point, on_root=True)]

    def unvisited(self, watched: Iterable[Term], visited: Sequence[Point]) -> Iterator[Point | None]:
        """For each relation that held at no visited point and may yet hold: a point where it does, or else None."""
        for relation in dict.fromkeys(watched):
            on_root = relation.op in ("=", "integer")
            if any(truth(relation, self.gauge, point, on_root) for point in visited):
                continue
            if not establish(negated(relation), self.claims, self.gauge.clock.for_proof()):
                point = self.example(relation)
                yield point if point is not None and truth(relation, self.gauge, point) else None

    def around(self, point: Point, directions: int = 3) -> list[Point]:
        """Points a very short way off in general directions, which may be outside the space."""
        near: list[Point] = []
        for _ in range(directions if self.continuous else 0):
            steps = {name.value: fmpq(self.random.randint(-999, 999) or 1, 1000) for name in self.continuous}
            centres = {symbol: middle(point[symbol]) or fmpq(0) for symbol in steps}
            for nudge in (self.gauge.nudge, -self.gauge.nudge):
                moved = {symbol: at + (abs(at) or 1) * nudge * steps[symbol] for symbol, at in centres.items()}
                near.append({**point, **moved})
        return near

    def simplified(self, point: Point, keeps: Callable[[Point], bool]) -> Point:
        """The point with easier numbers, wherever these keep what makes it of interest."""
        for name in self.free:
            trials = ({**point, name.value: value} for value in _easier(point[name.value]))
            point = next((trial for trial in trials if self.contains(trial) and keeps(trial)), point)
        return point

    def _drawn(self, pool: Pool, tries: int = DRAWS) -> Point | None:
        for attempt in range(tries):
            point: Point | None = {}
            # An equality is met by its last variable, so each takes a turn at being last: ab = 0 has two branches.
            order = self.random.sample(self.free, len(self.free)) if self.pinned else self.free
            for index, name in enumerate(order):
                later = order[index + 1 :]
                due = [claim for claim in self.claims if name in claim.names and claim.names.isdisjoint(later)]
                # Many positive numbers with a bounded sum, such as priors, must each be small.
                point = None if point is None else self._chosen(point, name, due, pool, fmpq(1, 1 + attempt % 4 * 5))
            if point is not None and self.contains(point, [claim for claim in self.claims if not variables(claim)]):
                return point
        return None

    def _moved(self, point: Point, pool: Pool) -> Point:
        for name in self.random.sample(self.free, len(self.free)):
            due = [claim for claim in self.claims if name in claim.names]
            point = self._chosen(point, name, due, pool, fmpq(1)) or point
        return point

    def _chosen(self, point: Point, name: Term, due: Sequence[Term], pool: Pool, scale: fmpq) -> Point | None:
        line = Line(point, name, self.gauge)  # the later variables have no values yet
        trials = map(line.at, self._proposals(line, due, pool, scale))
        return next((trial for trial in trials if self.contains(trial, due)), None)

    def _proposals(self, line: Line, due: Sequence[Term], pool: Pool, scale: fmpq) -> Iterator[Value]:
        whole, bounds = line.name in self.whole, [part for claim in due for part in relations(claim)]
        roots_first = any(part.op == "=" for part in bounds) and self.random.random() < 0.5
        if not roots_first:
            # Equal values would hide a swap of two names.
            drawn = (pool(self.random, whole) * (1 if whole else scale) for _ in range(5))
            yield from (value for value in drawn if value not in line.base.values() or self.random.random() < 0.2)
        cuts = line.cuts(*(excess(part) for part in bounds if part.op != "integer"))
        between = [self._between(low, high, pool) for low, high in gaps(cuts)]
        if whole:
            between, cuts = [fmpq(place.floor() + step) for place in (*between, *cuts) for step in (0, 1, -1)], []
        for places in (cuts, between) if roots_first else (between, cuts):
            shuffled = self.random.sample(places, len(places))
            yield from map(line.enclosed, shuffled) if places is cuts else shuffled
        yield from islice(iter(lambda: pool(self.random, whole), None), 10)

    def _between(self, low: fmpq | None, high: fmpq | None, pool: Pool) -> fmpq:
        share = fmpq(self.random.randint(1, 1008), 1009)
        if pool is readable:
            return simplest(*sorted(inside(low, high, each) for each in (share / 2, (1 + share) / 2)))
        if pool is extreme:
            share /= 10 ** self.random.randint(1, 9)
        return inside(low, high, self.random.choice((share, 1 - share)))
