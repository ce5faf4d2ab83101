"""P(action | class) for a rule, from SciPy's densities alone: by bisection, by listing, or by simulation."""

from functools import cached_property
from itertools import product

import numpy as np
from scipy.special import expit, logsumexp

DRAWS = 60_000


class Oracle:
    def __init__(self, drawn):
        self.kind, self.models, self.samples = drawn.kind, drawn.models, drawn.tables.get("samples", 1)
        self.parts = [part for model in drawn.models for _, part in model.parts]
        self.simulated = False
        if self.kind == "continuous" and self.samples == 1:
            self.logs = None
        elif (support := self._support()) is not None and len(support) ** self.samples <= 70_000:
            logs = self.log_likelihoods(support)
            self.logs = logs[np.array(list(product(range(len(support)), repeat=self.samples)))].sum(axis=1)
            self.masses = np.exp(self.logs)
        else:
            self.simulated, generator = True, np.random.default_rng(1)
            points = np.concatenate([self.sample(model, DRAWS * self.samples, generator) for model in self.models])
            self.logs = self.log_likelihoods(points).reshape(-1, self.samples, len(self.models)).sum(axis=1)
            self.masses = np.repeat(np.eye(len(self.models)), DRAWS, axis=0) / DRAWS

    def _support(self):
        if self.kind == "binary" and self.parts[0].dim <= 16:
            return np.array(list(product((0, 1), repeat=self.parts[0].dim)))
        if self.kind in ("count", "outcome"):
            return np.arange(int(max(min(part.support()[1], 3 * part.isf(1e-9)) for part in self.parts)) + 1)
        return None

    def sample(self, model, count, generator):
        counts = generator.multinomial(count, np.array([w for w, _ in model.parts]) / sum(w for w, _ in model.parts))
        blocks = [part.rvs(size=n, random_state=generator) for n, (_, part) in zip(counts, model.parts, strict=True)]
        if self.kind in ("vector", "binary"):
            blocks = [np.reshape(block, (-1, self.parts[0].dim)) for block in blocks]
        return generator.permutation(np.concatenate(blocks))

    def log_likelihoods(self, points):
        method = "logpdf" if self.kind in ("continuous", "vector") else "logpmf"
        columns = []
        for model in self.models:
            logs = [np.log(weight) + np.atleast_1d(getattr(part, method)(points)) for weight, part in model.parts]
            columns.append(logs[0] if len(logs) == 1 else logsumexp(logs, axis=0))
        return np.stack(columns, axis=1)

    def confusion(self, costs):
        """A row for each action and a column for each class."""
        if self.logs is not None:
            return np.array(
                [self.masses[taken].sum(axis=0) for taken in best(self.logs, costs) == np.arange(len(costs))[:, None]]
            )
        cuts, actions = self.boundaries(costs)
        ends, table = np.r_[-np.inf, cuts, np.inf], np.zeros(costs.shape)
        for j, model in enumerate(self.models):
            for weight, part in model.parts:
                below, above = part.cdf(ends), part.sf(ends)
                np.add.at(table[:, j], actions, weight * np.where(below[1:] < 0.5, np.diff(below), -np.diff(above)))
        return table

    @cached_property
    def grid(self):
        """Quantiles out to 1e-13, with more points in the widest gaps and wherever a likelihood ratio turns."""
        tails = expit(np.r_[np.linspace(-30, -8, 200), np.linspace(-8, 0, 800)])
        grid = np.unique([quantile(tails) for part in self.parts for quantile in (part.ppf, part.isf)])
        gaps = np.argsort(-np.diff(grid))[:8]
        logs = self.log_likelihoods(grid)
        slopes = np.diff(logs[:, :, None] - logs[:, None, :], axis=0)
        turns = np.flatnonzero((slopes[1:] * slopes[:-1] < -1e-24).any(axis=(1, 2)))
        grid = np.unique([*grid, *np.linspace(grid[np.r_[gaps, turns]], grid[np.r_[gaps + 1, turns + 2]], 400).ravel()])
        return grid[np.isfinite(self.log_likelihoods(grid).max(axis=1))]

    def boundaries(self, costs):
        """Where the best action changes, and the action on each side."""
        grid = self.grid
        cuts, actions = [], [self.decide(grid[:1], costs)[0]]
        pending = [grid]
        while pending:
            points = pending.pop()
            decided = self.decide(points, costs)
            changes = np.flatnonzero(np.diff(decided))
            if len(points) == 2 or points[-1] - points[0] < 1e-13 * np.abs(points).max():
                cuts += points[changes].tolist()
                actions += decided[changes + 1].tolist()
            else:
                pending += [np.unique(np.linspace(points[k], points[k + 1], 1000)) for k in changes[::-1]]
        return np.array(cuts), np.array(actions)

    def decide(self, points, costs):
        return best(self.log_likelihoods(points), costs)


def best(logs, costs):
    """The first action of least cost. Costs that differ only by rounding are tied."""
    top = logs.max(axis=1, keepdims=True)
    risks = np.exp(logs - np.where(np.isfinite(top), top, 0)) @ (costs - costs.min(axis=0)).T
    return (risks <= risks.min(axis=1, keepdims=True) * (1 + 1e-11)).argmax(axis=1)
