"""The probability of each decision region in any dimension, estimated by importance sampling.

Errors happen between two Gaussians, where neither puts many points if they are far apart. So points are drawn from
each Gaussian, and from the one that lies halfway to its nearest rival, and are weighted by the density of them all.
"""

import numpy as np

from symbayes.solver.estimates.gaussians import Gaussians, Table, lesser
from symbayes.solver.estimates.quadratic_form import Floats

ROUNDS = 16
STANDARD_ERRORS = 4.1  # Student's t for 99.9% confidence from that many rounds
MOST_POINTS, FEWEST_POINTS = 2**14, 2**8  # for one Gaussian in one round
OPERATIONS = 2e10  # the work to aim for


def by_sampling(gaussians: Gaussians, weights: Floats, effort: float = 1.0) -> Table:
    """P(action | Gaussian), where the action of least Σ weights[action, k]·density[k] is taken."""
    from scipy.special import ndtri
    from scipy.stats import qmc

    sources = _with_bridges(gaussians)
    count, dimension = len(sources.means), gaussians.dimension
    per_density = 40 + dimension / 4 if sources.shares_covariance else 150 + dimension * (dimension / 4 + 20)
    affordable = OPERATIONS / (ROUNDS * count * (count * per_density + 2000))
    exponent = int(np.log2(max(FEWEST_POINTS, effort * min(affordable, MOST_POINTS))))
    regrets, estimates = weights - weights.min(axis=0), []
    for seed in range(ROUNDS):
        z = ndtri(qmc.Sobol(dimension, bits=52, seed=seed).random_base2(exponent))
        table = np.zeros(weights.T.shape)
        for mean, root in zip(sources.means, sources.roots, strict=True):
            logs = sources.log_densities(mean + z @ root.T)
            own, top = logs[:, : len(table)], logs.max(axis=1, keepdims=True)
            best = (np.exp(own - own.max(axis=1, keepdims=True)) @ regrets.T).argmin(axis=1)
            importance = np.exp(own - top) / np.exp(logs - top).sum(axis=1, keepdims=True)
            table += importance.T @ np.eye(len(weights))[best]
        estimates.append(table / table.sum(axis=1, keepdims=True))
    rounds = np.array(estimates)
    mean = rounds.mean(axis=0)
    results = np.concatenate([rounds, np.sum(rounds * lesser(mean), axis=2, keepdims=True)], axis=2)
    spreads = results.std(axis=0, ddof=1).max(axis=1)
    return Table(mean, STANDARD_ERRORS * spreads / np.sqrt(ROUNDS))


def _with_bridges(gaussians: Gaussians) -> Gaussians:
    """The Gaussians, and for each the normalised √(p·q), with q the other of least Bhattacharyya distance."""
    means, covariances = gaussians.means, gaussians.covariances
    log_sizes = np.linalg.slogdet(covariances)[1]
    pairs = set()
    for k in range(len(means)):
        average, shift = (covariances + covariances[k]) / 2, means - means[k]
        apart = np.einsum("ki,ki->k", shift, np.linalg.solve(average, shift[..., None])[..., 0])
        distances = apart / 8 + np.linalg.slogdet(average)[1] / 2 - (log_sizes + log_sizes[k]) / 4
        distances[k] = np.inf
        pairs.add(tuple(sorted((k, int(distances.argmin())))))
    first, second = np.array(sorted(pairs)).T
    gain = covariances[first] @ np.linalg.inv(covariances[first] + covariances[second])
    middles = means[first] + np.einsum("kij,kj->ki", gain, means[second] - means[first])
    return Gaussians(np.concatenate([means, middles]), np.concatenate([covariances, 2 * gain @ covariances[second]]))
