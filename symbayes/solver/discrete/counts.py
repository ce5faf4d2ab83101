"""The observation space of one whole number.

A pmf is a smooth formula in its count, so the rule is found on the real line and then read off at the whole numbers.
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from sympy import Add, Expr, Integer, S, ceiling, floor, oo

from symbayes.messages import say
from symbayes.problem.distribution import Count, Distribution, x
from symbayes.proof.balls import precision
from symbayes.solver.discrete.atoms import atom_test
from symbayes.solver.discrete.table import TableSpace, best_actions
from symbayes.solver.facts import Facts
from symbayes.solver.forms import put, shortest
from symbayes.solver.line.envelope import Stretch
from symbayes.solver.line.polynomials import polynomial
from symbayes.solver.line.sectors import Sector, in_order
from symbayes.solver.line.terms import Term, collected, terms_of
from symbayes.solver.numbers import LEAST_BITS, Enclosed, Value, ball, compact, cumulative, rational
from symbayes.solver.observations import number
from symbayes.solver.space import Balance, Cell, Crossing, Partition, Span, Table, Unsolved, joined

NEAR_COUNT = 1e-25
MAX_LISTED_COUNTS = 12
MAX_CUT_OFF = 2000  # of a test with free parameters, whose threshold is written out
MAX_EXACT_COUNT = 2000  # beyond it, one outcome's probability is enclosed instead of worked out as a fraction


@dataclass(frozen=True)
class Counts:
    """A model on the whole numbers for each class."""

    models: tuple[Distribution, ...]

    def read(self, observation: object) -> Expr:
        return number(observation)

    def likelihoods(self, observation: Expr, facts: Facts) -> tuple[Expr, ...]:
        return tuple(
            Add(*(weight * _chance(part, observation, facts) for weight, part in _parts(model)))
            for model in self.models
        )

    def split(self, costs: Table, facts: Facts) -> Partition:
        return self._split(self._sectors(facts), costs, facts)

    def ratio_test(self, balance: Balance, facts: Facts) -> tuple[Expr, Partition]:
        sectors = self._sectors(facts)
        # A pivot ties with its own threshold by construction, which gives no cause for doubt.
        quiet = facts.copy()

        def pivot(lower: Partition, upper: Partition) -> Expr:
            between = [
                (max(one.low, other.low), min(one.high, other.high))
                for one in _spans(lower, (0,))
                for other in _spans(upper, (1,))
            ]
            low, high = max(between, key=lambda ends: ends[1] - ends[0])
            first, second = self.likelihoods(2 * low + 1 if high is oo else (low + high) // 2, facts)
            return compact(first / second)

        if _has_parameters([sector for _, sector, _ in sectors], ((balance.first, balance.second, balance.target),)):
            found = self._monotone_test(sectors, balance, facts)
            return found or self._listed_test([whole for whole, _, _ in sectors], balance, facts)
        return atom_test(lambda costs: self._split(sectors, costs, quiet), pivot, balance, facts)

    def _monotone_test(self, sectors: "list[_Range]", balance: Balance, facts: Facts) -> tuple[Expr, Partition] | None:
        """Where the ratio only rises or only falls, the held class alone sets the cut-off, whatever the other is."""
        whole, sector, present = sectors[0]
        line = polynomial(sector.log_ratio) if len(sectors) == 1 else None
        if not line or max(line) != 1 or not whole.low.is_number or not whole.high.is_number:
            return None

        def cut_at(count: int, left: int) -> Partition:
            spans = ((whole.low, count - 1, (left,)), (count, count, (0, 1)), (count + 1, whole.high, (1 - left,)))
            return Partition(
                tuple(_cell(Span(S(a), S(b), whole=True), actions, present) for a, b, actions in spans if a <= b)
            )

        def excess(count: int, left: int) -> Expr:
            return balance.excess(*cut_at(count, left).errors(left))

        if excess(whole.low, 0).free_symbols or not (slope := facts.sign(line[1])):
            return None
        left = int(slope > 0)
        counts = range(whole.low, min(whole.high, MAX_CUT_OFF))

        def reached(count: int) -> bool:
            return (facts.sign(excess(count, left)) >= 0) == bool(left)

        enough = next((2**k for k in range(len(counts).bit_length()) if reached(counts[2**k - 1])), len(counts))
        if (count := counts.start + bisect_left(counts, True, hi=enough, key=reached)) == MAX_CUT_OFF:
            return None
        first, second = self.likelihoods(S(count), facts)
        return shortest(first / second), cut_at(count, left)

    def _listed_test(self, ranges: list[Span], balance: Balance, facts: Facts) -> tuple[Expr, Partition]:
        """With free parameters each count may be the cut-off in some case, so there must be few of them."""
        size = Add(*(one.high - one.low + 1 for one in ranges))
        if not (size.is_Integer and size <= MAX_LISTED_COUNTS):
            raise Unsolved(say("Which count is the cut-off depends on the free parameters. Give them values."))
        counts = [S(count) for one in ranges for count in range(one.low, one.high + 1)]
        table = TableSpace(tuple(counts), tuple(self.likelihoods(count, facts) for count in counts))
        threshold, partition = table.ratio_test(balance, facts)
        actions = {
            count: cell.actions for cell in partition.cells if isinstance(cell.where, tuple) for count in cell.where
        }
        cells = (
            Cell(Span(count, count, whole=True), actions[count], row)
            for count, row in zip(counts, table.rows, strict=True)
        )
        return threshold, Partition(joined(cells))

    def mass(self, span: Span, index: int, facts: Facts) -> Expr:
        """The probability under one class of the whole numbers from span.low to span.high."""
        masses = []
        for weight, part in _parts(self.models[index]):
            low = span.low if facts.compare(span.low, part.low) > 0 else part.low
            high = span.high if facts.compare(span.high, part.high) < 0 else part.high
            if facts.compare(low, high) <= 0:
                masses.append(weight * _mass(part, low, high))
        return Add(*masses)

    def log_ratios(self, facts: Facts) -> tuple[tuple[Span, Expr], ...]:
        """ln p(x|ω₁)/p(x|ω₂) on each range where it is one formula."""
        return tuple((whole, sector.log_ratio) for whole, sector, _ in Counts(self.models[:2])._sectors(facts))

    def _sectors(self, facts: Facts) -> "list[_Range]":
        classes = [[(weight, part) for weight, part in _parts(model) if facts.sign(weight)] for model in self.models]
        edges, places = in_order(
            (end for parts in classes for _, one in parts for end in (one.low, one.high + 1)), facts
        )
        found = []
        for index in range(len(edges) - 1):
            whole = Span(edges[index], edges[index + 1] - 1, whole=True)
            span = Span(whole.low - S.Half, whole.high + S.Half)
            present = [
                [one for one in parts if places[one[1].low] <= index < places[one[1].high + 1]] for parts in classes
            ]
            densities = tuple(
                collected((term.times(weight) for weight, part in parts for term in _terms(part, span, facts)), facts)
                for parts in present
            )
            if any(densities):
                found.append((whole, Sector(span, densities), present))
        return found

    def _split(self, sectors: "list[_Range]", costs: Table, facts: Facts) -> Partition:
        cells: list[Cell] = []
        crossings = []
        for whole, sector, present in sectors:
            if _has_parameters([sector], costs):  # a cut-off must then lie inside the range for its floor to be a count
                sector = replace(sector, span=Span(whole.low, whole.high))
            stretches = sector.best(costs, facts)
            for span, actions, crossing in self._whole_numbers(stretches, whole, costs, facts):
                cells.append(_cell(span, actions, present))
                crossings += [crossing] if crossing else []
        return Partition(joined(cells), tuple(crossings))

    def _whole_numbers(
        self, stretches: list[Stretch], whole: Span, costs: Table, facts: Facts
    ) -> Iterator[tuple[Span, tuple[int, ...], Crossing | None]]:
        """The counts in each stretch, with the boundary that follows them. A count on a boundary is a tie."""
        low = whole.low
        for one, after in pairwise(stretches):
            last, tie = _last_count(one.span.high, one.actions < after.actions, whole)
            crossing = Crossing(last + 1 if tie else one.span.high, (one.actions[0], after.actions[0]), after.equation)
            if not (last - low).is_negative:
                yield Span(low, last, whole=True), one.actions, None if tie or last == whole.high else crossing
                low = last + 1
            if tie:
                yield Span(low, low, whole=True), best_actions(costs, self.likelihoods(low, facts), facts), crossing
                low += 1
        if not (whole.high - low).is_negative:
            yield Span(low, whole.high, whole=True), stretches[-1].actions, None


# A range of counts, the same as a span of the real line, and each class's weighted components that cover it.
_Range = tuple[Span, Sector, list[list[tuple[Expr, Count]]]]


def _cell(span: Span, actions: tuple[int, ...], classes: list[list[tuple[Expr, Count]]]) -> Cell:
    masses = (Add(*(weight * _mass(part, span.low, span.high) for weight, part in parts)) for parts in classes)
    return Cell(span, actions, tuple(masses))


def _parts(model: Distribution) -> list[tuple[Expr, Count]]:
    return [(weight, part) for weight, part in model.components if isinstance(part, Count)]


def _spans(partition: Partition, actions: tuple[int, ...]) -> list[Span]:
    return [cell.where for cell in partition.cells if cell.actions == actions and isinstance(cell.where, Span)]


def _terms(model: Count, span: Span, facts: Facts) -> list[Term]:
    return [Term()] if model.low == model.high else terms_of(model.pmf(x), span, facts)


def _has_parameters(sectors: list[Sector], costs: Table) -> bool:
    terms = (term for sector in sectors for terms in sector.densities for term in terms)
    formulas = (*(term.formula for term in terms), *(cost for row in costs for cost in row))
    return any(formula.free_symbols - {x} for formula in formulas)


def _last_count(cut: Expr, closed: bool, whole: Span) -> tuple[Expr, bool]:
    """The last count before a boundary, and whether the next is so near it as to need deciding by itself.

    A boundary with free parameters keeps a count that lies on it if it is `closed`.
    """
    if cut.free_symbols:
        return whole.low if whole.high - whole.low == 1 else floor(cut) if closed else ceiling(cut) - 1, False
    with precision(LEAST_BITS):
        point = ball(cut)
        nearest = floor(rational(point + 0.5))
        if not abs(point - int(nearest)) > NEAR_COUNT:
            return nearest - 1, True
        return nearest if point > int(nearest) else nearest - 1, False


def _chance(model: Count, count: Expr, facts: Facts) -> Expr:
    if count.is_integer is False or facts.compare(count, model.low) < 0 or facts.compare(count, model.high) > 0:
        return S.Zero
    if model.low == model.high:
        return S.One
    sizes = [size for size in (count, model.high) if size.is_Integer]
    if max(sizes, default=0) > MAX_EXACT_COUNT and model.pmf(x).free_symbols == {x}:
        return Enclosed(Value(model.pmf(x), count))
    return model.pmf(count)


def _mass(model: Count, low: Expr, high: Expr) -> Expr:
    """P(low ≤ X ≤ high) within the support, from whichever tails are small."""
    if low == high and low.is_Integer:
        return _chance(model, low, Facts()) if model.high.is_number else model.pmf(low)
    if low != model.low and high == model.high and (low.free_symbols or model.above(x).free_symbols != {x}):
        return model.above(low - 1)
    return _cumulative(model, high) - _cumulative(model, low - 1)


def _cumulative(model: Count, count: Expr) -> Expr:
    if count in (model.low - 1, model.high):
        return Integer(count == model.high)
    large = count.is_Integer and count > MAX_EXACT_COUNT
    below, above = (put(tail(x), count) if large else tail(count) for tail in (model.below, model.above))
    return below if below.free_symbols else cumulative(below, lambda: above)
