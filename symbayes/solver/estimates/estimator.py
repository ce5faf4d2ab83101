"""The probabilities of Gaussian decision regions that have no closed form, each with its method and error."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from sympy import Add, Expr, S, prod

from symbayes.messages import say
from symbayes.problem.distribution import Distribution
from symbayes.problem.matrices import to_flint
from symbayes.problem.vectors import MultivariateNormal
from symbayes.solver.estimates.gaussians import Gaussians, Table, lesser, standardised
from symbayes.solver.estimates.quadratic_form import Floats, QuadraticForm
from symbayes.solver.estimates.sampling import by_sampling
from symbayes.solver.space import Table as Costs
from symbayes.solver.space import Unsolved
from symbayes.solver.vectors.statistic import gaussians_of

# Repeated samples that have no simpler summary are laid end to end, as one long vector.
MAX_STACKED_DIMENSION = 128
MAX_STACKED_COMPONENTS = 64

TOO_MANY_SAMPLES = say("These samples have no short summary, and are too many to integrate over. Try fewer.")


@dataclass(frozen=True)
class Estimator:
    """Gaussian or Gaussian-mixture classes, with numbers for all their parameters."""

    models: tuple[Distribution, ...]
    samples: int
    effort: float = 1.0  # the share of the usual points that sampling may draw

    @cached_property
    def parts(self) -> tuple[MultivariateNormal, ...]:
        return gaussians_of(self.models)

    @cached_property
    def gaussians(self) -> Gaussians:
        return standardised([to_flint(part.mean) for part in self.parts], [to_flint(part.cov) for part in self.parts])

    @property
    def is_pair(self) -> bool:
        """Whether these are two plain Gaussians, whose log-likelihood ratio is a quadratic form."""
        return len(self.parts) == 2 and [model.components for model in self.models] == [
            ((1, one),) for one in self.parts
        ]

    @cached_property
    def laws(self) -> tuple[QuadraticForm, QuadraticForm]:
        return self.gaussians.log_ratio_laws(self.samples)

    @property
    def method(self) -> str:
        return "inversion" if self.is_pair else "quadrature" if self._observed[0].dimension == 2 else "sampling"

    def table(self, costs: Costs) -> Table:
        """P(action | class). Of actions that always tie, the first takes all."""
        gaussians, shares = self._observed
        weights = [tuple(Add(*(row[j] * share for j, share in owners.items())) for owners in shares) for row in costs]
        distinct = list(dict.fromkeys(weights))
        if self.method == "quadrature":
            from symbayes.solver.estimates.plane import by_quadrature

            found = by_quadrature(gaussians, regrets(distinct))
        else:
            found = by_sampling(gaussians, regrets(distinct), self.effort)
        mixing = np.array([[owners.get(j, 0) for owners in shares] for j in range(len(self.models))], dtype=float)
        spread = np.eye(len(costs))[[weights.index(row) for row in distinct]]
        probabilities = mixing @ found.probabilities @ spread
        rest = lesser(probabilities)
        whole = np.where(rest, probabilities, 1 - np.sum(probabilities * rest, axis=1, keepdims=True))
        return Table(whole, mixing @ found.bounds)

    @cached_property
    def _observed(self) -> tuple[Gaussians, list[dict[int, Expr]]]:
        """The Gaussians that the whole observation can come from, each with its weight in the classes that have it."""
        one, count = self.gaussians, self.samples
        plain = all(len(model.components) == 1 for model in self.models)
        if count == 1 or (plain and len({part.cov for part in self.parts}) == 1):
            # The mean of the samples is sufficient.
            return Gaussians(one.means * math.sqrt(count), one.covariances), list(self._sequences(1).values())
        sizes = (len(model.components) ** min(count, MAX_STACKED_DIMENSION) for model in self.models)
        if count * one.dimension > MAX_STACKED_DIMENSION or (not plain and sum(sizes) > MAX_STACKED_COMPONENTS):
            raise Unsolved(TOO_MANY_SAMPLES)
        sequences = self._sequences(count)
        order = np.array(list(sequences))
        blocks = np.einsum("ab,kaij->kaibj", np.eye(count), one.covariances[order])
        size = count * one.dimension
        return Gaussians(one.means[order].reshape(-1, size), blocks.reshape(-1, size, size)), list(sequences.values())

    def _sequences(self, length: int) -> dict[tuple[int, ...], dict[int, Expr]]:
        places: dict[Distribution, int] = {part: index for index, part in enumerate(self.parts)}
        found: dict[tuple[int, ...], dict[int, Expr]] = {(index,) * length: {} for index in range(len(places))}
        for j, model in enumerate(self.models):
            for draws in product(model.components, repeat=length):
                owners = found.setdefault(tuple(places[part] for _, part in draws), {})
                owners[j] = owners.get(j, S.Zero) + prod(weight for weight, _ in draws)
        return found


def regrets(weights: Sequence[Sequence[Expr]]) -> Floats:
    """Each cost less the least in its column, taken before rounding and scaled to at most 1."""
    least = [min(column) for column in zip(*weights, strict=True)]
    regrets = np.array([[cost - floor for cost, floor in zip(row, least, strict=True)] for row in weights], dtype=float)
    regrets /= regrets.max() or 1
    return regrets
