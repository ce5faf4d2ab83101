"""One problem of each kind, with observations to try, and its log-likelihoods by SciPy."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np
from scipy import special, stats

import symbayes as sb

LINE = [-1e6, -40.0, -2.3, 0.01, 0.6, 1.7, 3.1, 60.0]
PLANE = np.random.default_rng(0).normal(0, [[1], [1], [3], [3], [100]], (5, 2))
REJECT = [[0, 2], [1, 0], [0.3, 0.3]]


def problem(*models, priors=None, losses=None, **settings):
    priors = priors or [f"1/{len(models)}"] * len(models)
    classes = {f"c{j}": dict(model) if isinstance(model, dict) else {"model": model} for j, model in enumerate(models)}
    for entry, prior in zip(classes.values(), priors, strict=True):
        entry.update({} if "criterion" in settings or "posterior" in entry else {"prior": prior})
    return sb.Problem(classes, losses and {f"c{i}": {"loss": row} for i, row in enumerate(losses)}, **settings)


def held_at(level, **more):
    return {"criterion": "neyman-pearson", "neyman_pearson": {"hold": "c0", "level": level, **more}}


def normal(mean, sd):
    return f"Normal(mean={mean}, sd={sd})"


def gaussian(mean, cov):
    return f"MultivariateNormal(mean={mean}, cov={cov})"


def mixed(*parts):
    return lambda X: special.logsumexp([np.log(weight) + log(X) for weight, log in parts], axis=0)


def repeated(log):
    return lambda X: log(X).sum(axis=1)


def chances(table):
    return np.vectorize(lambda name: np.log(table[name]) if name in table else -np.inf)


@dataclass(frozen=True, eq=False)
class Case:
    models: list
    logs: list
    X: object
    priors: list = field(default_factory=lambda: [0.7, 0.3])
    losses: list | None = None
    samples: object = None
    values: dict = field(default_factory=dict)

    def known(self):
        """The decisions, the posteriors and the risks."""
        logs = np.transpose([log(np.asarray(self.X)) for log in self.logs]) + np.log(self.priors)
        posterior = special.softmax(logs, axis=1)
        risk = posterior @ np.transpose(self.losses or 1 - np.eye(len(self.logs)))
        return risk.argmin(axis=1), posterior, risk


@cache
def solved(case):
    return sb.solve(problem(*case.models, priors=case.priors, losses=case.losses, samples=case.samples))


CASES = {
    "normal, rejection": Case(
        [normal(0, 1), normal(2, 1.5)], [stats.norm(0, 1).logpdf, stats.norm(2, 1.5).logpdf], LINE, losses=REJECT
    ),
    "far offset": Case(
        [normal(10**9, 1), normal(10**9 + 1, 1), normal(0, 1)],
        [stats.norm(mean).logpdf for mean in (1e9, 1e9 + 1, 0)],
        [1e9 - 30, 1e9 + 0.25, 1e9 + 1.5, 3.0],
        [0.5, 0.3, 0.2],
    ),
    "many classes": Case(
        [normal(k, 1) for k in range(10)], [stats.norm(k).logpdf for k in range(10)], LINE, [0.1] * 10
    ),
    "supports": Case(
        ["Uniform(low=0, high=2)", "Gamma(shape=3, rate=1)"],
        [stats.uniform(0, 2).logpdf, stats.gamma(3).logpdf],
        [0, 0.5, 2, 2.5, 900],
    ),
    "typed density": Case(
        [{"density": "2*x", "support": "0 <= x <= 1"}, "Laplace(loc=0.5, scale=1)"],
        [stats.beta(2, 1).logpdf, stats.laplace(0.5).logpdf],
        [-3, 0, 0.01, 0.5, 1, 7],
    ),
    "mixture": Case(
        [f"0.3*{normal(-2, 1)} + 0.7*{normal(3, 1)}", normal(0, 1)],
        [mixed((0.3, stats.norm(-2).logpdf), (0.7, stats.norm(3).logpdf)), stats.norm.logpdf],
        LINE,
    ),
    "counts": Case(
        ["Binomial(n=400, p=0.01)", "Poisson(rate=6)"],
        [stats.binom(400, 0.01).logpmf, stats.poisson(6).logpmf],
        [0, 3, 9, 300, 401],
    ),
    "outcomes": Case(
        [{"pmf": {"low": 0.8, "mid": 0.2}}, {"pmf": {"mid": 0.6, "high": 0.4}}],
        [chances({"low": 0.8, "mid": 0.2}), chances({"mid": 0.6, "high": 0.4})],
        ["mid", "low", "high", "mid"],
    ),
    "samples with a statistic": Case(
        ["Exponential(rate=1)", "Exponential(rate=0.5)"],
        [repeated(stats.expon().logpdf), repeated(stats.expon(scale=2).logpdf)],
        [[1, 1, 2], [1, 3, 2.5], [900, 0, 1]],
        samples=3,
    ),
    "samples without one": Case(
        ["Cauchy(loc=0, scale=1)", normal(1, 1)],
        [repeated(stats.cauchy.logpdf), repeated(stats.norm(1).logpdf)],
        np.random.default_rng(1).normal(1, [[1], [2], [4]], (3, 40)),
        samples=40,
    ),
    "any number of samples": Case(
        [normal(0, 1), normal("A", 1)],
        [repeated(stats.norm.logpdf), repeated(stats.norm(2).logpdf)],
        PLANE,
        samples="N",
        values={"A": 2},
    ),
    "parameters in cases": Case(
        [normal(0, 1), normal(1, "sigma")],
        [stats.norm.logpdf, stats.norm(1, 0.5).logpdf],
        LINE,
        values={"sigma": 0.5},
    ),
    "vectors": Case(
        [gaussian([0, 0], [[1.1, 0.3], [0.3, 1.9]]), gaussian([1, 2], [[2, 0], [0, 0.5]])],
        [stats.multivariate_normal(m, c).logpdf for m, c in [([0, 0], [[1.1, 0.3], [0.3, 1.9]]), ([1, 2], [2, 0.5])]],
        PLANE,
        losses=REJECT,
    ),
    "vectors far apart": Case(
        [gaussian(mean, [[1, 0], [0, 1]]) for mean in ([0, 0], [10**9, 0], [10**9, 1])],
        [stats.multivariate_normal(mean).logpdf for mean in ([0, 0], [1e9, 0], [1e9, 1])],
        [[1e9 + 0.5, 0.25], [1e9, 2], [1, 1]],
        [0.2, 0.4, 0.4],
    ),
    "vectors with a parameter": Case(
        [gaussian([0, 0], [[1, 0], [0, 1]]), gaussian("[a, 1]", [[1, 0], [0, 1]])],
        [stats.multivariate_normal(mean).logpdf for mean in ([0, 0], [2, 1])],
        PLANE,
        values={"a": 2},
    ),
    "binary features": Case(
        ["Bernoulli(p=[0.8, 0.2, 1])", "Bernoulli(p=[0.2, 0.5, 0.9])"],
        [repeated(stats.bernoulli(p).logpmf) for p in ([0.8, 0.2, 1], [0.2, 0.5, 0.9])],
        [[0, 1, 1], [1, 0, 1], [1, 0, 0]],
    ),
}


def minimax_with_three_actions(losses):
    return sb.solve(problem("Poisson(rate=1)", "Poisson(rate=3)", losses=losses, criterion="minimax"))
