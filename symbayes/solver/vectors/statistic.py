"""The cases in which one number, with a law in closed form, holds all that Gaussian vectors say about the class."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from flint import arb, fmpq
from sympy import Add, Expr, ImmutableMatrix, S, factor, sqrt

from symbayes.problem.continuous import Gamma, Normal
from symbayes.problem.distribution import Distribution
from symbayes.problem.matrices import from_flint, is_rational, solved, to_flint
from symbayes.problem.mixture import Mixture
from symbayes.problem.vectors import MultivariateNormal, coordinates
from symbayes.solver.numbers import Enclosed

MAX_ROOT_DIGITS = 120


@dataclass(frozen=True)
class Reduction:
    """A sufficient statistic y in the coordinates, and its law under each class.

    With repeated samples, y is the mean over them of a linear formula, or the sum of a radial one.
    """

    shape: Literal["linear", "radial"]
    formula: Expr
    laws: tuple[Distribution, ...]


def reduction(models: Sequence[Distribution], samples: Expr) -> Reduction | None:
    parts = list(dict.fromkeys(part for model in models for _, part in model.components))
    gaussians = [part for part in parts if isinstance(part, MultivariateNormal)]
    if samples != 1 and any(isinstance(model, Mixture) for model in models):
        return None
    point = ImmutableMatrix(coordinates(gaussians[0].dimension))
    if (direction := _direction(gaussians, samples)) is not None:
        return Reduction("linear", dot(direction, point), projections(models, direction, samples))
    first = gaussians[0]
    ratios = {one: multiple(one.cov, first.cov) if one.mean == first.mean else None for one in gaussians}
    if None in ratios.values():
        return None
    # The squared Mahalanobis distance is χ², times the factor by which the class's covariance is larger.
    laws = {one: Gamma(samples * len(point) / 2, S.Half / ratio) for one, ratio in ratios.items()}
    return Reduction("radial", first.squared_distance(point), _by_class(models, laws))


@dataclass(frozen=True)
class _Root:
    numerator: int
    denominator: int

    def ball(self) -> Any:
        return arb(fmpq(self.numerator, self.denominator)).sqrt()


def root(value: Expr) -> Expr:
    """The square root. SymPy tries to factor a fraction in each product with its root, so a long one is enclosed."""
    if value.is_Rational and max(value.p, value.q) > 10**MAX_ROOT_DIGITS:
        return Enclosed(_Root(value.p, value.q))
    return sqrt(value)


def dot(one: ImmutableMatrix, other: ImmutableMatrix) -> Expr:
    return Add(*(a * b for a, b in zip(one.flat(), other.flat(), strict=True)))


def _direction(gaussians: Sequence[MultivariateNormal], samples: Expr) -> ImmutableMatrix | None:
    """w such that every likelihood ratio is a function of wᵀx, if there is one.

    There is when, for one vector v, the means differ only along v and the covariances only by multiples of vvᵀ.
    """
    first, along = gaussians[0], None
    for other in gaussians[1:]:
        differences = [first.mean - other.mean]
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


def multiple(one: ImmutableMatrix, other: ImmutableMatrix) -> Expr | None:
    """The number c with one = c·other, if there is one."""
    pairs = list(zip(one.flat(), other.flat(), strict=True))
    ratio = next(factor(a / b) for a, b in pairs if factor(b) != 0)
    return ratio if all(factor(a - ratio * b) == 0 for a, b in pairs) else None


def projections(models: Sequence[Distribution], direction: ImmutableMatrix, samples: Expr) -> tuple[Distribution, ...]:
    """The law under each class of directionᵀx, averaged over the samples."""
    parts = (part for model in models for _, part in model.components if isinstance(part, MultivariateNormal))
    return _by_class(models, {part: _projected(part, direction, samples) for part in parts})


def _projected(model: MultivariateNormal, direction: ImmutableMatrix, samples: Expr) -> Distribution:
    if is_rational(model.cov, direction):
        spread = from_flint(to_flint(model.cov) * to_flint(direction))
    else:
        spread = model.cov * direction
    return Normal(factor(dot(direction, model.mean)), sqrt(factor(dot(direction, spread)) / samples), alternative="var")


def _by_class(models: Sequence[Distribution], laws: dict[MultivariateNormal, Distribution]) -> tuple[Distribution, ...]:
    return tuple(
        replace(model, parts=tuple((weight, laws[part]) for weight, part in model.parts))
        if isinstance(model, Mixture)
        else laws[model]
        for model in models
    )
