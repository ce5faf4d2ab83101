"""How much two classes overlap: ln ∫ p₁^s p₂^(1−s) dx, for 0 < s < 1."""

import math
from collections.abc import Callable, Mapping
from functools import cache
from itertools import pairwise
from typing import Any

from sympy import Add, Expr, ImmutableMatrix, Max, Min, S, log, loggamma, oo, sqrt

from symbayes.messages import say
from symbayes.problem.continuous import Beta, Exponential, Gamma, LogNormal, Normal, Rayleigh, Uniform
from symbayes.problem.counts import Bernoulli, Binomial, Geometric, Poisson
from symbayes.problem.distribution import Continuous, Count, Distribution, x
from symbayes.problem.given import Outcomes
from symbayes.problem.matrices import determinant, dot, solved
from symbayes.problem.vectors import BinaryFeatures, MultivariateNormal
from symbayes.proof.balls import Formula
from symbayes.solver.forms import ln
from symbayes.solver.numbers import value
from symbayes.solver.space import Unsolved

MAX_FORMULA_DIMENSION = 3  # for unlike covariances, with s left as a letter
MAX_TERMS = 200_000


def _mix(s: Expr, one: Any, other: Any) -> Any:
    return one if one == other else s * one + (1 - s) * other


def _sum(s: Expr, one: Any, other: Any) -> Expr:
    shared = [(p, q) for p, q in zip(one, other, strict=True) if p != 0 and q != 0]
    return log(Add(*(p**s * q ** (1 - s) for p, q in shared))) if shared else -oo


def _coin(s: Expr, p: Expr, q: Expr) -> Expr:
    return _sum(s, (p, 1 - p), (q, 1 - q))


def _gaussian(s: Expr, means: tuple[Any, Any], covariances: tuple[Any, Any]) -> Expr | None:
    (one, other), shift = covariances, means[0] - means[1]
    if one != other and s.free_symbols and len(shift) > MAX_FORMULA_DIMENSION:
        return None
    blend = _mix(s, other, one)
    apart = s * (1 - s) * dot(shift, solved(blend, shift)) / 2
    if one == other:
        return -apart
    return -apart - (log(determinant(blend)) - s * ln(determinant(other)) - (1 - s) * ln(determinant(one))) / 2


def _scalar_gaussian(s: Expr, means: tuple[Expr, Expr], sds: tuple[Expr, Expr]) -> Expr | None:
    one, other, first, second = (ImmutableMatrix([entry]) for entry in (*means, sds[0] ** 2, sds[1] ** 2))
    return _gaussian(s, (one, other), (first, second))


def _family(log_normaliser: Callable[..., Expr], s: Expr, one: tuple[Expr, ...], other: tuple[Expr, ...]) -> Expr:
    """In an exponential family, p₁^s p₂^(1−s) is a multiple of the member with the mixed natural parameters."""
    mixed = (_mix(s, *pair) for pair in zip(one, other, strict=True))
    return log_normaliser(*mixed) - s * log_normaliser(*one) - (1 - s) * log_normaliser(*other)


def _gamma(s: Expr, one: tuple[Expr, Expr], other: tuple[Expr, Expr]) -> Expr:
    same_shape = one[0] == other[0]
    return _family(lambda shape, rate: (0 if same_shape else loggamma(shape)) - shape * log(rate), s, one, other)


def _uniform(s: Expr, p: Uniform, q: Uniform) -> Expr:
    shared = Max(0, Min(p.high, q.high) - Max(p.low, q.low))
    return -oo if shared == 0 else log(shared) - _mix(s, log(p.high - p.low), log(q.high - q.low))


_CLOSED_FORMS: Mapping[type, Callable[[Expr, Any, Any], Expr | None]] = {
    Normal: lambda s, p, q: _scalar_gaussian(s, (p.mean, q.mean), (p.sd, q.sd)),
    LogNormal: lambda s, p, q: _scalar_gaussian(s, (p.mu, q.mu), (p.sigma, q.sigma)),
    MultivariateNormal: lambda s, p, q: _gaussian(s, (p.mean, q.mean), (p.cov, q.cov)),
    Exponential: lambda s, p, q: _gamma(s, (S.One, p.rate), (S.One, q.rate)),
    Rayleigh: lambda s, p, q: _gamma(s, (S.One, p.sigma**-2), (S.One, q.sigma**-2)),
    Gamma: lambda s, p, q: _gamma(s, (p.shape, p.rate), (q.shape, q.rate)),
    Beta: lambda s, p, q: _family(lambda a, b: loggamma(a) + loggamma(b) - loggamma(a + b), s, (p.a, p.b), (q.a, q.b)),
    Uniform: _uniform,
    Poisson: lambda s, p, q: p.rate**s * q.rate ** (1 - s) - _mix(s, p.rate, q.rate),
    Geometric: lambda s, p, q: _mix(s, log(p.p), log(q.p)) - log(1 - (1 - p.p) ** s * (1 - q.p) ** (1 - s)),
    Bernoulli: lambda s, p, q: _coin(s, p.p, q.p),
    Binomial: lambda s, p, q: p.n * _coin(s, p.p, q.p) if p.n == q.n else None,
    BinaryFeatures: lambda s, p, q: Add(*(_coin(s, *pair) for pair in zip(p.p, q.p, strict=True))),
    Outcomes: lambda s, p, q: _sum(s, dict(p.probabilities).values(), map(q.pmf, dict(p.probabilities))),
}


def closed_overlap(one: Distribution, other: Distribution, s: Expr) -> Expr | None:
    """
    >>> closed_overlap(Normal(S(0), S(1)), Normal(S(2), S(1)), S.Half)
    -1/2
    """
    return _CLOSED_FORMS[type(one)](s, one, other) if type(one) is type(other) in _CLOSED_FORMS else None


def halfway(one: Distribution, other: Distribution) -> Continuous | None:
    """The density that is proportional to √(p₁p₂), where it is of their own family."""
    if isinstance(one, Normal) and isinstance(other, Normal):
        spread = one.sd**2 + other.sd**2
        return Normal((one.mean * other.sd**2 + other.mean * one.sd**2) / spread, one.sd * other.sd * sqrt(2 / spread))
    if isinstance(one, Rayleigh) and isinstance(other, Rayleigh):
        return Rayleigh(one.sigma * other.sigma * sqrt(2 / (one.sigma**2 + other.sigma**2)))
    if isinstance(one, Exponential | Gamma | Beta) and type(one) is type(other):
        return type(one)(*((getattr(one, name) + getattr(other, name)) / 2 for name in one.parameters()))
    return None


def numeric_overlap(one: Distribution, other: Distribution) -> Callable[[float], float]:
    if isinstance(one, MultivariateNormal) and isinstance(other, MultivariateNormal):
        from symbayes.solver.estimates.gaussians import standardised

        return standardised((one, other)).log_overlap
    if one.kind not in ("continuous", "count"):
        raise Unsolved(say("The overlap of mixtures of vector models is not worked out."))
    first, second = _log_density(one), _log_density(other)
    parts = [part for model in (one, other) for _, part in model.components]
    return (_integrated if one.kind == "continuous" else _summed)(cache(lambda t: (first(t), second(t))), parts)


def _log_density(model: Distribution) -> Callable[[float], float]:
    pieces = []
    for weight, part in model.components:
        ranges = [(part.low, part.high, part.pmf(x))] if isinstance(part, Count) else []
        ranges += [(one.low, one.high, one.density) for one in part.pieces] if isinstance(part, Continuous) else []
        pieces += [(float(low), float(high), Formula(weight * density)) for low, high, density in ranges]

    def at(point: float) -> float:
        from flint import arb, fmpq

        exact = {x: fmpq(*point.as_integer_ratio())}
        density = sum((formula.ball(exact, 64) for low, high, formula in pieces if low <= point <= high), arb(0))
        return float(density.mid().log()) if density.mid() > 0 else -math.inf

    return at


def _integrated(logs: Callable[[float], tuple[float, float]], parts: list[Any]) -> Callable[[float], float]:
    from scipy.integrate import quad

    ends = {float(end) for part in parts for piece in part.pieces for end in (piece.low, piece.high)}
    quantiles = (part.quantile(S(percent) / 100) for part in parts for percent in (1, 50, 99))
    cuts = sorted(ends | {value(point) for point in quantiles if point is not None})
    unit = max((b - a for a, b in pairwise(cuts) if math.isfinite(b - a)), default=1.0)  # the tails are mapped in it

    def overlap(s: float) -> float:
        def integrand(u: float) -> float:
            first, second = logs(u * unit)
            return math.exp(s * first + (1 - s) * second) * unit

        areas = [
            quad(integrand, a / unit, b / unit, epsabs=0, epsrel=1e-9, full_output=True)[:2] for a, b in pairwise(cuts)
        ]
        area, error = map(math.fsum, zip(*areas, strict=True))
        if not error <= 1e-7 * area:
            raise Unsolved(say("The overlap of these densities could not be integrated accurately."))
        return math.log(area) if area else -math.inf

    return overlap


def _summed(logs: Callable[[float], tuple[float, float]], parts: list[Any]) -> Callable[[float], float]:
    import numpy as np
    from scipy.special import logsumexp

    last = S(16)
    while any(part.high > last and value(part.above(last)) > 1e-30 for part in parts):
        if (last := 2 * last) > MAX_TERMS:
            raise Unsolved(say("The overlap of these densities could not be integrated accurately."))
    terms = np.array([logs(float(count)) for count in range(last + 1)])
    return lambda s: float(logsumexp(s * terms[:, 0] + (1 - s) * terms[:, 1]))
