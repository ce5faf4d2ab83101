"""The observation space of independent binary features, and of their mixtures.

Features that every class treats alike are counted together, and the counts are listed while they are few enough.
Past that, the work is done in floating point.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from math import comb, prod
from typing import TYPE_CHECKING, Any

from sympy import Add, Expr, Float, ImmutableMatrix, Mul, S

from symbayes.messages import InputError, say
from symbayes.problem.problem import Problem
from symbayes.problem.vectors import BinaryFeatures
from symbayes.solver.discrete.table import TableSpace
from symbayes.solver.estimates.accuracy import estimated, need_numbers
from symbayes.solver.estimates.threshold import balanced, errors_by
from symbayes.solver.facts import Facts
from symbayes.solver.forms import ln, tidy
from symbayes.solver.space import Balance, Cell, Partition, Table, Unsolved, ratio_costs
from symbayes.solver.vectors.geometry import MEAN_OF_SAMPLES, Geometry
from symbayes.solver.vectors.observations import each_sample, read_vectors
from symbayes.solver.vectors.surfaces import Quadric

if TYPE_CHECKING:
    from symbayes.solver.estimates.patterns import Features

MAX_LISTED = 2**14  # counts times components
MAX_NAMED_DIMENSION = 6  # up to here a region lists its patterns, and above it gives a condition


@dataclass(frozen=True)
class BinarySpace:
    problem: Problem

    @cached_property
    def components(self) -> tuple[tuple[tuple[Expr, BinaryFeatures], ...], ...]:
        return tuple(
            tuple((weight, part) for weight, part in one.model.components if isinstance(part, BinaryFeatures))
            for one in self.problem.classes
        )

    @cached_property
    def groups(self) -> tuple[tuple[int, ...], ...]:
        """The features, in groups whose members have the same chance under every component."""
        alike: dict[tuple[Expr, ...], list[int]] = {}
        chances = zip(*(part.p.flat() for parts in self.components for _, part in parts), strict=True)
        for feature, column in enumerate(chances):
            alike.setdefault(column, []).append(feature)
        return tuple(map(tuple, alike.values()))

    @cached_property
    def geometry(self) -> Geometry:
        return Geometry(self.problem, self._log_density, self._log_ratio)

    def read(self, observation: object) -> ImmutableMatrix:
        patterns = read_vectors(observation, self.problem)
        if any(entry not in (0, 1) for entry in patterns):
            raise InputError(say("Each of these features is 0 or 1."))
        return patterns

    def likelihoods(self, observation: ImmutableMatrix, facts: Facts) -> tuple[Expr, ...]:
        patterns = [tuple(column) for column in each_sample(observation, self.problem)]
        return tuple(
            Mul(*(Add(*(weight * part.pmf(pattern) for weight, part in parts)) for pattern in patterns))
            for parts in self.components
        )

    def split(self, costs: Table, facts: Facts) -> Partition:
        try:
            partition = self._estimated(costs, facts) if self.table is None else self.table.split(costs, facts)
        except Unsolved as unsolved:
            partition = Partition(missing=(unsolved.message,))
        return self._described(partition, costs, facts)

    def ratio_test(self, balance: Balance, facts: Facts) -> tuple[Expr, Partition]:
        if self.table is not None:
            threshold, partition = self.table.ratio_test(balance, facts)
            return threshold, self._described(partition, ratio_costs(threshold), facts)
        if self._features.method != "convolution":
            raise Unsolved(say("These mixtures have too many patterns to list, so their threshold cannot be found."))
        threshold = balanced(balance, errors_by(*self._features.laws), 1e-13)
        return threshold, self.split(ratio_costs(threshold), facts)

    @cached_property
    def _samples(self) -> int:
        samples = self.problem.samples or S.One
        need_numbers(samples.free_symbols)
        return int(samples)

    @cached_property
    def table(self) -> TableSpace | None:
        """Each list of how many features are 1 in each group, with its probability under each class."""
        trials = [self._samples * len(group) for group in self.groups]
        pooled = self._samples == 1 or all(len(parts) == 1 for parts in self.components)
        if not pooled or prod(count + 1 for count in trials) * sum(map(len, self.components)) > MAX_LISTED:
            return None
        columns = []
        for parts in self.components:
            weighted = [self._listed(weight, part, trials) for weight, part in parts]
            columns.append([Add(*terms) for terms in zip(*weighted, strict=True)])
        return TableSpace(tuple(product(*(range(count + 1) for count in trials))), tuple(zip(*columns, strict=True)))

    def _listed(self, weight: Expr, part: BinaryFeatures, trials: list[int]) -> list[Expr]:
        chances = [weight]
        for group, n in zip(self.groups, trials, strict=True):
            p = part.p[group[0]]
            counts = [comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(n + 1)]
            chances = [before * chance for before in chances for chance in counts]
        return chances

    @cached_property
    def _features(self) -> "Features":
        from symbayes.solver.estimates.patterns import Features

        need_numbers(set().union(*(w.free_symbols | part.p.free_symbols for one in self.components for w, part in one)))
        return Features.of(self.components, self.groups, self._samples)

    def _estimated(self, costs: Table, facts: Facts) -> Partition:
        need_numbers({name for row in costs for cost in row for name in cost.free_symbols})
        features = self._features
        masses, bound = features.masses(costs, facts)
        cells = tuple(Cell(S.true, actions, tuple(map(Float, mass))) for actions, mass in masses.items())
        return estimated(Partition(cells), features.method, bound)

    def _described(self, partition: Partition, costs: Table, facts: Facts) -> Partition:
        repeated = self.problem.samples not in (None, 1)
        named = not repeated and sum(map(len, self.groups)) <= MAX_NAMED_DIMENSION
        taken = sorted({action for cell in partition.cells for action in cell.actions})
        cells = tuple(
            replace(cell, where=self._patterns(cell.where))
            if named and isinstance(cell.where, tuple)
            else replace(cell, where=self.geometry.region(costs, cell.actions, taken, facts, ()))
            for cell in partition.cells
        )
        results = self.geometry.results(costs, facts)
        notes = (MEAN_OF_SAMPLES,) if repeated and "boundary" in results else ()
        return replace(partition, cells=cells, extras={**results, **partition.extras}, notes=partition.notes + notes)

    def _patterns(self, counts: tuple[Any, ...]) -> tuple[tuple[int, ...], ...]:
        every = product((0, 1), repeat=sum(map(len, self.groups)))
        return tuple(one for one in every if tuple(sum(one[k] for k in group) for group in self.groups) in counts)

    def _chances(self, index: int) -> list[Expr] | None:
        """The class's chances, unless it is a mixture or one is certain: its log-probability is then not linear."""
        (_, part), *others = self.components[index]
        return None if others or any(chance in (0, 1) for chance in part.p) else part.p.flat()

    def _log_density(self, index: int) -> Quadric | None:
        if (chances := self._chances(index)) is None:
            return None
        return Quadric(None, ImmutableMatrix([ln(p / (1 - p)) for p in chances]), ln(Mul(*(1 - p for p in chances))))

    def _log_ratio(self, one: int, other: int) -> Quadric | None:
        if (first := self._chances(one)) is None or (second := self._chances(other)) is None:
            return None
        pairs = list(zip(first, second, strict=True))
        w = ImmutableMatrix([ln(tidy(p * (1 - q) / (q * (1 - p)))) for p, q in pairs])
        return Quadric(None, w, ln(tidy(Mul(*((1 - p) / (1 - q) for p, q in pairs)))))
