"""The probability of each decision region in any dimension, estimated by importance sampling.

Errors happen between two Gaussians, where neither puts many points if they are far apart. So points are drawn from
each Gaussian, and from the one that lies halfway to its nearest rival, and are weighted by the density of them all.
"""

import numpy as np
from scipy.special import ndtri

from symbayes.solver.vectors.gaussians import Floats, Gaussians, Table

ROUNDS = 16
STANDARD_ERRORS = 4.1  # Student's t for 99.9% confidence from that many rounds
MOST_POINTS, FEWEST_POINTS = 2**14, 2**6  # for one Gaussian in one round
OPERATIONS = 2e10  # the work to aim for


def by_sampling(gaussians: Gaussians, weights: Floats) -> Table:
    """P(action | Gaussian), where the action of least Σ weights[action, k]·density[k] is taken."""
    from scipy.stats import qmc

    sources = _with_bridges(gaussians)
    count, dimension = len(sources.means), gaussians.dimension
    affordable = OPERATIONS / (ROUNDS * count**2 * (dimension**2 / 4 + 20 * dimension + 500))
    exponent = int(np.log2(np.clip(affordable, FEWEST_POINTS, MOST_POINTS)))
    roots, regrets = np.linalg.cholesky(sources.covariances), weights - weights.min(axis=0)
    estimates = []
    for seed in range(ROUNDS):
        z = ndtri(qmc.Sobol(dimension, bits=52, seed=seed).random_base2(exponent))
        points = np.concatenate(sources.means[:, None] + z @ roots.transpose(0, 2, 1))
        logs = sources.log_densities(points)
        own = logs[:, : len(gaussians.means)]
        best = (np.exp(own - own.max(axis=1, keepdims=True)) @ regrets.T).argmin(axis=1)
        shares = np.exp(logs - logs.max(axis=1, keepdims=True))
        importance = shares[:, : own.shape[1]] / (shares.sum(axis=1, keepdims=True) * len(z))
        table = importance.T @ np.eye(len(weights))[best]
        estimates.append(table / table.sum(axis=1, keepdims=True))
    return Table(np.mean(estimates, axis=0), STANDARD_ERRORS * np.std(estimates, axis=0, ddof=1) / np.sqrt(ROUNDS))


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
