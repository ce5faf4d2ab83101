"""Probabilities for binary features whose patterns are too many to list."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp
from scipy.stats import binom
from sympy import Expr

from symbayes.problem.vectors import BinaryFeatures
from symbayes.solver.estimates.estimator import TOO_MANY_SAMPLES, regrets
from symbayes.solver.estimates.quadratic_form import Floats
from symbayes.solver.estimates.threshold import log_of
from symbayes.solver.facts import Facts
from symbayes.solver.odds import bands
from symbayes.solver.space import Table, Unsolved

Masses = dict[tuple[int, ...], list[float]]  # for each set of best actions, its probability under each class

MAX_ATOMS = 2**18  # in each half of a law; beyond it, near values are merged
MAX_LISTED = 2**22  # lists of counts, times components
MAX_REPEATS = 200
ROUNDING = 1e-12
MAX_SUMS = 2**25  # in one convolution
TIE = 1e-11  # log-likelihoods closer than this are taken to be equal
OPERATIONS = 3e8  # the work to aim for in sampling
MAX_DRAWS, BATCH = 2**20, 2**12
MISS = 1e-3  # the chance that a sampled probability is outside its bound


@dataclass(frozen=True, eq=False)
class SumLaw:
    """The law of a sum of independent discrete terms, as two sorted halves that meet in the middle.

    Merging has moved no value by more than `slack`. The mass that the halves lack lies at `infinity`.
    """

    left: tuple[Floats, Floats]
    right: tuple[Floats, Floats]
    slack: float
    infinity: float
    infinite_mass: float

    @classmethod
    def of(cls, terms: Sequence[tuple[Floats, Floats]], infinity: float) -> Self:
        halves, slack, log_finite = [(np.zeros(1), np.ones(1))] * 2, 0.0, 0.0
        for index, (values, masses) in enumerate(sorted(terms, key=lambda term: -len(term[0]))):
            finite = np.isfinite(values) & (masses > 0)
            log_finite += math.log1p(-masses[~finite].sum()) if finite.any() else -math.inf
            sums, chances = halves[index % 2]
            if len(sums) * np.count_nonzero(finite) > MAX_SUMS:
                raise Unsolved(TOO_MANY_SAMPLES)
            sums, chances = np.add.outer(sums, values[finite]).ravel(), np.outer(chances, masses[finite]).ravel()
            if len(sums) > MAX_ATOMS:
                step = max(float(np.ptp(sums)), TIE) / MAX_ATOMS
                chances = np.bincount(np.rint((sums - sums.min()) / step).astype(int), chances).astype(float)
                sums, slack = sums.min() + step * np.arange(len(chances)), slack + step / 2
            halves[index % 2] = sums[chances > 0], chances[chances > 0]
        left, right = ((sums[np.argsort(sums)], chances[np.argsort(sums)]) for sums, chances in halves)
        return cls(left, right, slack, infinity, -math.expm1(log_finite))

    def between(self, low: float, high: float) -> float:
        (values, masses), (others, chances) = self.left, self.right
        start, stop = (np.searchsorted(others, end - values, side="right") for end in (low, high))
        below, above = np.r_[0, np.cumsum(chances)], np.r_[np.cumsum(chances[::-1])[::-1], 0]
        # Subtract within the nearer tail, to keep a small probability's digits.
        inside = np.where(below[stop] < above[start], below[stop] - below[start], above[start] - above[stop])
        return float(masses @ inside) + self.infinite_mass * (self.infinity in (low, high) and low < high)


@dataclass(frozen=True, eq=False)
class Features:
    """`chances` has a row for each component and a column for each group of `trials` like features."""

    chances: Floats
    trials: NDArray[np.int64]
    weights: Floats  # of each component in each class
    repeats: int  # a mixture's samples may come from different components, so their counts cannot be pooled

    @classmethod
    def of(
        cls, classes: Sequence[Sequence[tuple[Expr, BinaryFeatures]]], groups: Sequence[Sequence[int]], samples: int
    ) -> Self:
        parts = [(j, weight, part) for j, components in enumerate(classes) for weight, part in components]
        pooled = samples if len(parts) == len(classes) else 1
        return cls(
            np.array([[part.p[group[0]] for group in groups] for _, _, part in parts], dtype=float),
            np.array([pooled * len(group) for group in groups]),
            np.array([[weight if j == own else 0 for own, weight, _ in parts] for j in range(len(classes))], float),
            samples // pooled,
        )

    @property
    def method(self) -> str:
        listable = math.prod(int(n) + 1 for n in self.trials) * len(self.chances) <= MAX_LISTED
        if len(self.weights) == 2 and (listable or len(self.chances) == 2):
            return "convolution"
        return "listing" if listable and self.repeats == 1 else "sampling"

    def masses(self, costs: Table, facts: Facts) -> tuple[Masses, float]:
        """The probability of each set of best actions, and a bound on the error."""
        if self.method == "convolution":
            return self._by_ratio(costs, facts)
        table, bound = self._by_listing(costs) if self.method == "listing" else self._by_sampling(costs)
        return {(action,): row.tolist() for action, row in enumerate(table)}, bound

    @cached_property
    def laws(self) -> tuple[SumLaw, SumLaw]:
        """The law of ln p₁/p₂ under each of two classes."""
        if self.trials.max() > MAX_ATOMS or self.repeats > MAX_REPEATS:
            raise Unsolved(TOO_MANY_SAMPLES)
        logs = self._group_logs() if len(self.chances) == 2 else [self._listed_logs()] * self.repeats
        with np.errstate(invalid="ignore"):
            first, second = ([(pair[0] - pair[1], np.exp(pair[j])) for pair in logs] for j in (0, 1))
        return SumLaw.of(first, math.inf), SumLaw.of(second, -math.inf)

    def _group_logs(self) -> list[Floats]:
        """For each group, ln P(count | component)."""
        return [binom.logpmf(np.arange(n + 1), n, p[:, None]) for n, p in zip(self.trials, self.chances.T, strict=True)]

    def _listed_logs(self) -> Floats:
        """ln P(counts | class), with a column for each list of counts."""
        logs = np.zeros((len(self.chances), 1))
        for group in self._group_logs():
            logs = (logs[:, :, None] + group[:, None, :]).reshape(len(logs), -1)
        return np.array([logsumexp(logs[own > 0] + np.log(own[own > 0, None]), axis=0) for own in self.weights])

    def _by_listing(self, costs: Table) -> tuple[Floats, float]:
        logs = self._listed_logs().T
        best = _best(logs, regrets(costs))
        return np.array([np.exp(logs[best == action]).sum(axis=0) for action in range(len(costs))]), ROUNDING

    def _by_ratio(self, costs: Table, facts: Facts) -> tuple[Masses, float]:
        found = bands(costs, facts)
        ranges = {band.actions: (log_of(band.low) + TIE, log_of(band.high) - TIE) for band in found}
        cuts = {tuple(sorted(one.actions + other.actions)): log_of(one.high) for one, other in pairwise(found)}
        ranges |= {actions: (cut - TIE, cut + TIE) for actions, cut in cuts.items()}
        masses = {actions: [law.between(*ends) for law in self.laws] for actions, ends in ranges.items()}
        doubt = max(sum(law.between(cut - law.slack, cut + law.slack) for cut in cuts.values()) for law in self.laws)
        rounding = ROUNDING * max(sum(sorted(row)[:-1]) for row in zip(*masses.values(), strict=True))
        return {actions: mass for actions, mass in masses.items() if any(mass)}, doubt + rounding

    def _by_sampling(self, costs: Table) -> tuple[Floats, float]:
        if self.repeats > MAX_REPEATS:
            raise Unsolved(TOO_MANY_SAMPLES)
        weights, generator = regrets(costs), np.random.default_rng(0)
        count, size = self.chances.shape
        batches = max(1, int(min(MAX_DRAWS, OPERATIONS / (count * self.repeats * (10 * size + 3 * count))) / BATCH))
        with np.errstate(divide="ignore"):  # a floor in place of −∞, which would give NaN when multiplied by 0
            present, absent = (np.maximum(np.log(p), -1e6).T for p in (self.chances, 1 - self.chances))

        def one_sample(shares: Floats) -> Floats:
            counts = generator.binomial(self.trials, self.chances[generator.choice(count, BATCH, p=shares)])
            logs = counts @ present + (self.trials - counts) @ absent
            return np.asarray(np.log(np.exp(logs - logs.max(axis=1, keepdims=True)) @ self.weights.T + 1e-300))

        table = np.zeros((len(costs), len(self.weights)))
        for j, shares in enumerate(self.weights):
            for _ in range(batches):
                logs = np.sum([one_sample(shares) for _ in range(self.repeats)], axis=0)
                table[:, j] += np.bincount(_best(logs, weights), minlength=len(costs))
        hoeffding = math.sqrt(math.log(2 / MISS) / (2 * batches * BATCH))
        return table / (batches * BATCH), hoeffding


def _best(logs: Floats, weights: Floats) -> NDArray[np.intp]:
    """The first action of least cost, for each row of log-likelihoods."""
    risks = np.exp(logs - np.maximum(logs.max(axis=1, keepdims=True), -1e300)) @ weights.T
    return np.asarray(np.argmax(risks <= risks.min(axis=1, keepdims=True) * (1 + TIE), axis=1))
