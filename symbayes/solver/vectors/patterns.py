"""Probabilities for binary features whose patterns are too many to list."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.stats import binom
from sympy import Expr

from symbayes.messages import say
from symbayes.problem.vectors import BinaryFeatures
from symbayes.solver.facts import Facts
from symbayes.solver.odds import bands
from symbayes.solver.space import Table, Unsolved
from symbayes.solver.vectors.estimates import regrets
from symbayes.solver.vectors.gaussians import Floats
from symbayes.solver.vectors.ratio import log_of

Masses = dict[tuple[int, ...], list[float]]  # for each set of best actions, its probability under each class

MAX_ATOMS = 2**18  # in each half of a law; beyond it, near values are merged
MAX_SUMS = 2**25  # in one convolution
TIE = 1e-11  # log-likelihoods closer than this are taken to be equal
OPERATIONS = 4e8  # the work to aim for in sampling
MAX_DRAWS = 2**20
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
                raise Unsolved(
                    say("These samples have no short summary, and are too many to integrate over. Try fewer.")
                )
            sums, chances = np.add.outer(sums, values[finite]).ravel(), np.outer(chances, masses[finite]).ravel()
            if len(sums) > MAX_ATOMS:
                step = max(float(np.ptp(sums)), TIE) / MAX_ATOMS
                chances = np.bincount(np.rint((sums - sums.min()) / step).astype(int), chances)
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
    trials: Floats
    weights: Floats  # of each component in each class

    @classmethod
    def of(
        cls, classes: Sequence[Sequence[tuple[Expr, BinaryFeatures]]], groups: Sequence[Sequence[int]], samples: int
    ) -> Self:
        parts = [(j, weight, part) for j, components in enumerate(classes) for weight, part in components]
        return cls(
            np.array([[part.p[group[0]] for group in groups] for _, _, part in parts], dtype=float),
            np.array([samples * len(group) for group in groups]),
            np.array([[weight * (j == owner) for owner, weight, _ in parts] for j in range(len(classes))], dtype=float),
        )

    @property
    def is_pair(self) -> bool:
        return len(self.chances) == 2

    @cached_property
    def laws(self) -> tuple[SumLaw, SumLaw]:
        """The law of ln p₁/p₂ under each class."""
        if self.trials.max() > MAX_ATOMS:
            raise Unsolved(say("These samples have no short summary, and are too many to integrate over. Try fewer."))
        logs = [binom.logpmf(np.arange(n + 1), n, p[:, None]) for n, p in zip(self.trials, self.chances.T, strict=True)]
        with np.errstate(invalid="ignore"):
            first, second = ([(pair[0] - pair[1], np.exp(pair[j])) for pair in logs] for j in (0, 1))
        return SumLaw.of(first, math.inf), SumLaw.of(second, -math.inf)

    def by_ratio(self, costs: Table, facts: Facts) -> tuple[Masses, float]:
        found = bands(costs, facts)
        ranges = {band.actions: (log_of(band.low) + TIE, log_of(band.high) - TIE) for band in found}
        cuts = {tuple(sorted(one.actions + other.actions)): log_of(one.high) for one, other in pairwise(found)}
        ranges |= {actions: (cut - TIE, cut + TIE) for actions, cut in cuts.items()}
        masses = {actions: [law.between(*ends) for law in self.laws] for actions, ends in ranges.items()}
        doubt = max(sum(law.between(cut - law.slack, cut + law.slack) for cut in cuts.values()) for law in self.laws)
        rounding = 1e-12 * max(sum(sorted(row)[:-1]) for row in zip(*masses.values(), strict=True))
        return {actions: mass for actions, mass in masses.items() if any(mass)}, doubt + rounding

    def by_sampling(self, costs: Table) -> tuple[Masses, float]:
        weights, generator = regrets(costs) @ self.weights, np.random.default_rng(0)
        count, size = self.chances.shape
        draws = int(min(MAX_DRAWS, OPERATIONS / (count * (4 * size + count))))
        with np.errstate(divide="ignore"):  # a floor in place of −∞, which would give NaN when multiplied by 0
            present, absent = (np.maximum(np.log(p), -1e6).T for p in (self.chances, 1 - self.chances))
        table = np.zeros((count, len(costs)))
        for row, chances in zip(table, self.chances, strict=True):
            for batch in np.diff(np.linspace(0, draws, 33, dtype=int)):
                counts = generator.binomial(self.trials, chances, (batch, size)).astype(float)
                logs = counts @ present + (self.trials - counts) @ absent
                risks = np.exp(logs - logs.max(axis=1, keepdims=True)) @ weights.T
                best = (risks <= risks.min(axis=1, keepdims=True) * (1 + TIE)).argmax(axis=1)
                row += np.bincount(best, minlength=len(costs)) / draws
        by_class = self.weights @ table
        hoeffding = math.sqrt(math.log(2 / MISS) / (2 * draws))
        return {(action,): column.tolist() for action, column in enumerate(by_class.T)}, hoeffding
