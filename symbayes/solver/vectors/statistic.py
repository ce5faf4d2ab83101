"""The cases in which one number, with a law in closed form, holds all that Gaussian vectors say about the class."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from sympy import Expr, ImmutableMatrix, S, factor, sqrt

from symbayes.problem.continuous import Gamma, Normal
from symbayes.problem.distribution import Distribution
from symbayes.problem.matrices import dot, multiple, solved, times
from symbayes.problem.mixture import Mixture
from symbayes.problem.vectors import MultivariateNormal, coordinates
from symbayes.solver.facts import Facts
from symbayes.solver.vectors.square_root import root


@dataclass(frozen=True)
class Reduction:
    """A sufficient statistic, (formula − origin)/unit, and its law under each class.

    A linear one is standard normal under the first class, and with repeated samples is their mean.
    A radial one is the squared Mahalanobis distance from the common mean, and with repeated samples is their sum.
    """

    shape: Literal["linear", "radial"]
    formula: Expr
    laws: tuple[Distribution, ...]
    origin: Expr = S.Zero
    unit: Expr = S.One

    @property
    def unscaled_laws(self) -> tuple[Distribution, ...]:
        """The law of the formula itself."""
        parts = (part for law in self.laws for _, part in law.components)
        moved = {
            one: Normal(factor(self.origin + self.unit * one.mean), self.unit * one.sd)
            if isinstance(one, Normal)
            else one
            for one in parts
        }
        return _by_class(self.laws, moved)


def reduction(models: Sequence[Distribution], samples: Expr, facts: Facts) -> Reduction | None:
    gaussians = gaussians_of(models)
    if samples != 1 and any(isinstance(model, Mixture) for model in models):
        return None
    if (direction := _direction(gaussians, samples)) is not None:
        return projection(models, direction, samples, facts)
    first, point = gaussians[0], ImmutableMatrix(coordinates(gaussians[0].dimension))
    ratios = {one: multiple(one.cov, first.cov) if one.mean == first.mean else None for one in gaussians}
    if None in ratios.values():
        return None
    # The squared Mahalanobis distance is χ², times the factor by which the class's covariance is larger.
    laws = {one: Gamma(samples * len(point) / 2, S.Half / ratio) for one, ratio in ratios.items()}
    return Reduction("radial", first.squared_distance(point), _by_class(models, laws))


def projection(models: Sequence[Distribution], direction: ImmutableMatrix, samples: Expr, facts: Facts) -> Reduction:
    """directionᵀx as a statistic, whether or not it is sufficient."""
    gaussians = gaussians_of(models)
    variances = {cov: dot(direction, times(cov, direction)) for cov in {one.cov for one in gaussians}}
    origin, variance = factor(dot(direction, gaussians[0].mean)), variances[gaussians[0].cov]
    unit = root(variance, facts)
    laws = {
        one: Normal(
            factor((dot(direction, one.mean) - origin) / variance) * unit,
            root(variances[one.cov] / variance, facts) / sqrt(samples),
        )
        for one in gaussians
    }
    formula = dot(direction, ImmutableMatrix(coordinates(len(direction))))
    return Reduction("linear", formula, _by_class(models, laws), origin, unit)


def gaussians_of(models: Sequence[Distribution]) -> tuple[MultivariateNormal, ...]:
    """The distinct components of all the classes."""
    parts = (part for model in models for _, part in model.components)
    return tuple(dict.fromkeys(part for part in parts if isinstance(part, MultivariateNormal)))


def _direction(gaussians: Sequence[MultivariateNormal], samples: Expr) -> ImmutableMatrix | None:
    """w such that every likelihood ratio is a function of wᵀx, if there is one.

    There is when, for one vector v, the means differ only along v and the covariances only by multiples of vvᵀ.
    """
    first, along = gaussians[0], None
    for other in gaussians[1:]:
        differences = [other.mean - first.mean]
        if other.cov != first.cov:
            if samples != 1:
                return None
            differences += [first.cov[:, k] - other.cov[:, k] for k in range(first.dimension)]
        for difference in differences:
            if any(factor(entry) != 0 for entry in difference):
                along = difference if along is None else along
                if multiple(difference, along) is None:
                    return None
    if along is None or first.dimension == 1:
        return ImmutableMatrix.eye(first.dimension)[:, 0]
    return solved(first.cov, along)


def _by_class(models: Sequence[Distribution], laws: Mapping[Any, Distribution]) -> tuple[Distribution, ...]:
    return tuple(
        replace(model, parts=tuple((weight, laws[part]) for weight, part in model.parts))
        if isinstance(model, Mixture)
        else laws[model]
        for model in models
    )
