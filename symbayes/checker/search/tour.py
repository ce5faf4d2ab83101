"""A tour of the cells into which a formula's kinks and relations cut a space of several variables."""

from collections import deque
from collections.abc import Iterator, Sequence

from symbayes.checker.search.gauge import Sign
from symbayes.checker.search.lines import Line
from symbayes.checker.search.logic import excess
from symbayes.checker.search.space import Space, has_a_root
from symbayes.checker.search.subterms import variables
from symbayes.proof.balls import Point
from symbayes.proof.terms import RELATIONS, Term, parts

MAX_CELLS = 60


def kinks(*terms: Term) -> list[Term]:
    """The numbers whose signs choose which piece of the formulas applies, or which way their relations fall."""
    numbers = []
    for part in parts(*terms):
        if part.op in ("min", "max"):
            numbers.append(part.args[0] - part.args[1])
        elif part.op == "abs":
            numbers.append(part.args[0])
        elif part.op in RELATIONS and part.op != "integer":
            numbers.append(excess(part))
    return [term for term in dict.fromkeys(numbers) if variables(term)]


class Tour:
    """From one point in each cell, a line along each variable. Those lines pass through the cells next to it."""

    def __init__(self, space: Space, terms: Sequence[Term], starts: Sequence[Point]) -> None:
        self.space, self.kinks, self.names = space, kinks(*terms), variables(*terms)
        self.seen: set[tuple[Sign, ...]] = set()
        self.waiting: deque[Point] = deque()
        self.notice(starts)

    def notice(self, points: Sequence[Point]) -> None:
        """Put on the tour each of these points that lies in a new cell."""
        for point in points:
            signs = tuple(self.space.gauge.sign(kink, point) for kink in self.kinks)
            if signs not in self.seen and not has_a_root(point):
                self.seen.add(signs)
                self.waiting.append(point)

    def lines(self) -> Iterator[Line]:
        """The caller passes the points that it tests on each line to `notice`."""
        for _ in range(MAX_CELLS if len(self.names) > 1 and self.kinks else 0):
            if self.waiting:
                point = self.waiting.popleft()
                yield from (self.space.line(point, name) for name in self.space.walk_order(self.names))

    @property
    def finished(self) -> bool:
        return not self.kinks or (not self.space.curved and (len(self.names) < 2 or not self.waiting))
