"""The observation space of multivariate Gaussians and their mixtures.

Probabilities come by the best route that applies: a sufficient statistic with a law in closed form; for two Gaussians
the law of their log-likelihood ratio; quadrature where the classes differ only within a plane; and otherwise sampling.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any

from sympy import Add, Basic, Expr, Float, ImmutableMatrix, Mul, S, exp, oo, pi

from symbayes.messages import Message, say
from symbayes.problem.distribution import Distribution
from symbayes.problem.problem import Problem
from symbayes.problem.vectors import MultivariateNormal, coordinates
from symbayes.solver.estimates.accuracy import estimated, need_numbers
from symbayes.solver.estimates.threshold import balanced, band_condition, between, errors_by, log_of
from symbayes.solver.facts import Facts
from symbayes.solver.forms import tidy
from symbayes.solver.line.space import Line
from symbayes.solver.odds import bands, dominates
from symbayes.solver.space import Balance, Cell, Partition, Table, Unsolved, ratio_costs
from symbayes.solver.vectors import surfaces
from symbayes.solver.vectors.geometry import MAX_PAIRED_ACTIONS, MAX_QUADRATIC_DIMENSION, MEAN_OF_SAMPLES, Geometry
from symbayes.solver.vectors.observations import each_sample, read_vectors
from symbayes.solver.vectors.square_root import root
from symbayes.solver.vectors.statistic import Reduction, reduction

if TYPE_CHECKING:
    from symbayes.solver.estimates.estimator import Estimator

MAX_WRITTEN_TERMS = 400  # in all the densities of a region's condition
THRESHOLD_TOLERANCE = {"inversion": 1e-13, "quadrature": 1e-9, "sampling": 1e-4}


@dataclass(frozen=True)
class GaussianSpace:
    problem: Problem
    assumptions: tuple[Basic, ...]

    @cached_property
    def models(self) -> tuple[Distribution, ...]:
        return tuple(one.model for one in self.problem.classes)

    @cached_property
    def reduction(self) -> Reduction | None:
        return reduction(self.models, self._samples, self._facts)

    @cached_property
    def geometry(self) -> Geometry:
        return Geometry(self.problem, self._log_density, self._log_ratio)

    def read(self, observation: object) -> ImmutableMatrix:
        return read_vectors(observation, self.problem)

    def likelihoods(self, observation: ImmutableMatrix, facts: Facts) -> tuple[Expr, ...]:
        points = each_sample(observation, self.problem)
        return tuple(Mul(*(self._density(model, point) for point in points)) for model in self.models)

    def split(self, costs: Table, facts: Facts) -> Partition:
        if self.reduction is not None:
            return self._described(
                self._lifted(Line(self.reduction.laws).split(costs, facts), self.reduction), costs, facts
            )
        cells = self._cells(costs, facts)
        try:
            partition = self._weighed(cells, costs, facts)
        except Unsolved as unsolved:
            partition = Partition(cells, missing=(unsolved.message,))
        return self._described(partition, costs, facts)

    def ratio_test(self, balance: Balance, facts: Facts) -> tuple[Expr, Partition]:
        if self.reduction is not None:
            threshold, partition = Line(self.reduction.laws).ratio_test(balance, facts)
            return threshold, self._described(self._lifted(partition, self.reduction), ratio_costs(threshold), facts)
        estimator = self._estimator

        def errors(cut: float) -> tuple[float, float]:
            probabilities = estimator.table(ratio_costs(exp(Float(cut)))).probabilities
            return probabilities[0, 1], probabilities[1, 0]

        tolerance = THRESHOLD_TOLERANCE[estimator.method]
        threshold = balanced(balance, errors_by(*estimator.laws) if estimator.is_pair else errors, tolerance)
        return threshold, self.split(ratio_costs(threshold), facts)

    def distance(self, one: int, other: int) -> Expr | None:
        """The Mahalanobis distance between two classes' means, if they share a covariance matrix."""
        first, second = self.models[one], self.models[other]
        if isinstance(first, MultivariateNormal) and isinstance(second, MultivariateNormal) and first.cov == second.cov:
            return root(first.squared_distance(second.mean), self._facts)
        return None

    @cached_property
    def _facts(self) -> Facts:
        return Facts(self.assumptions)

    @property
    def _samples(self) -> Expr:
        return self.problem.samples or S.One

    @cached_property
    def _estimator(self) -> "Estimator":
        from symbayes.solver.estimates.estimator import Estimator

        bare = self.problem.changed(
            classes=tuple(replace(one, prior=None) for one in self.problem.classes), actions=(), constraint=None
        )
        need_numbers(bare.parameters)
        searches = self.problem.criterion in ("neyman-pearson", "minimax")  # for a threshold, in about a dozen tries
        return Estimator(self.models, int(self._samples), 1 / 8 if searches else 1)

    def _lifted(self, partition: Partition, statistic: Reduction) -> Partition:
        """A partition of the statistic's range, as one of the vectors."""
        floor = S.Zero if statistic.shape == "radial" else -oo

        def lifted(span: Any) -> Basic:
            ends = (-oo if span.low == floor else span.low, span.high)
            low, high = (end if end in (oo, -oo) else tidy(statistic.origin + statistic.unit * end) for end in ends)
            return between(low, statistic.formula, high)

        cells = tuple(replace(cell, where=lifted(cell.where)) for cell in partition.cells)
        return Partition(cells, notes=partition.notes, missing=partition.missing)

    def _cells(self, costs: Table, facts: Facts) -> tuple[Cell, ...]:
        """The regions, as yet without their probabilities."""
        if len(self.models) == 2:
            ratio = self.geometry.log_likelihood_ratio()
            return tuple(Cell(band_condition(ratio, band), band.actions, None) for band in bands(costs, facts))
        alike: dict[tuple[Expr, ...], list[int]] = {}
        for action, row in enumerate(costs):
            alike.setdefault(row, []).append(action)
        groups = [group for row, group in alike.items() if not any(dominates(other, row, facts) for other in alike)]
        firsts = [group[0] for group in groups]
        regions = (self.geometry.region(costs, (first,), firsts, facts, self._written) for first in firsts)
        return tuple(Cell(region, tuple(group), None) for region, group in zip(regions, groups, strict=True))

    def _weighed(self, cells: tuple[Cell, ...], costs: Table, facts: Facts) -> Partition:
        if len(cells) == 1:
            return Partition((replace(cells[0], mass=(S.One,) * len(self.models)),))
        need_numbers({name for row in costs for cost in row for name in cost.free_symbols})
        estimator = self._estimator
        if estimator.is_pair:
            ends = [(log_of(band.low), log_of(band.high)) for band in bands(costs, facts)]
            masses = [[law.between(*end) for law in estimator.laws] for end in ends]
            bound = estimator.laws[0].relative_error * max(sum(sorted(row)[:-1]) for row in zip(*masses, strict=True))
        else:
            table = estimator.table(tuple(costs[cell.actions[0]] for cell in cells))
            masses, bound = table.probabilities.T.tolist(), float(table.bounds.max())
        weighed = (replace(cell, mass=tuple(map(Float, mass))) for cell, mass in zip(cells, masses, strict=True))
        return estimated(Partition(tuple(weighed)), estimator.method, bound)

    def _described(self, partition: Partition, costs: Table, facts: Facts) -> Partition:
        results = self.geometry.results(costs, facts)
        names = [one.name for one in self.problem.classes]
        distances: dict[str, Any] = {}
        for one, other in combinations(range(len(names)), 2) if len(names) <= MAX_PAIRED_ACTIONS else ():
            if (distance := self.distance(one, other)) is not None:
                distances.setdefault(names[one], {})[names[other]] = distance
        if distances:
            results["mahalanobis"] = distances[names[0]][names[1]] if len(names) == 2 else distances
        notes = partition.notes + self._samples_note("boundary" in results)
        return replace(partition, extras={**results, **partition.extras}, notes=notes)

    def _samples_note(self, has_boundary: bool) -> tuple[Message, ...]:
        if self._samples == 1 or not (has_boundary or self.reduction):
            return ()
        if self.reduction is not None and self.reduction.shape == "radial":
            return (say("In each region's condition, the formula in the coordinates is summed over the samples."),)
        return (MEAN_OF_SAMPLES,)

    @cached_property
    def _written(self) -> tuple[Expr, ...]:
        """Each class's density in the coordinates, or nothing if they are too long."""
        size = self.models[0].dimension
        if self._samples != 1 or sum(len(model.components) for model in self.models) * size**2 > MAX_WRITTEN_TERMS:
            return ()
        return tuple(self._density(model, ImmutableMatrix(coordinates(size))) for model in self.models)

    def _log_density(self, index: int) -> surfaces.Quadric | None:
        model = self.models[index]
        short = model.dimension <= MAX_QUADRATIC_DIMENSION
        return surfaces.log_density(model) if short and isinstance(model, MultivariateNormal) else None

    def _log_ratio(self, one: int, other: int) -> surfaces.Quadric | None:
        first, second = self.models[one], self.models[other]
        if not (isinstance(first, MultivariateNormal) and isinstance(second, MultivariateNormal)):
            return None
        short = first.cov == second.cov or first.dimension <= MAX_QUADRATIC_DIMENSION
        return surfaces.log_ratio(first, second) if short else None

    def _density(self, model: Distribution, point: ImmutableMatrix) -> Expr:
        parts = ((weight, part) for weight, part in model.components if isinstance(part, MultivariateNormal))
        terms = (
            weight * exp(tidy(-part.squared_distance(point) / 2)) / root(part.determinant, self._facts)
            for weight, part in parts
        )
        return Add(*terms) / (2 * pi) ** (S.Half * model.dimension)
