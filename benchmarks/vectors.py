"""How the time to solve a vector problem grows with its dimension and its number of classes."""

import time

import numpy as np

import symbayes as sb
from benchmarks.timing import print_table

# dimension, classes, covariances, with rejection
GAUSSIAN = [
    *((size, 2, shape, False) for shape in ("shared", "own") for size in (2, 8, 16, 32, 64)),
    *((2, count, "own", reject) for reject in (False, True) for count in (3, 10, 50)),
    *((size, count, shape, False) for size, count in ((64, 3), (8, 10), (64, 50)) for shape in ("shared", "own")),
]
BINARY = [(8, 2), (12, 2), (32, 2), (64, 2), (16, 10), (64, 50)]


def gaussians(size, count, shape, generator):
    def covariance():
        root = generator.normal(size=(size, 2 * size))
        return np.round(root @ root.T / (2 * size) + np.eye(size) / 4, 2).tolist()

    common = covariance()
    means = np.round(generator.normal(size=(count, size)) * 2 * count ** (1 / size) / np.sqrt(size), 2).tolist()
    return [f"MultivariateNormal(mean={mean}, cov={common if shape == 'shared' else covariance()})" for mean in means]


def row(name, size, models, reject=False):
    classes = {f"c{index}": {"prior": f"1/{len(models)}", "model": model} for index, model in enumerate(models)}
    actions = {own: {"loss": [int(own != other) for other in classes]} for own in classes} | {"reject": {"loss": 0.3}}
    start = time.perf_counter()
    problem = sb.Problem(classes, actions if reject else None)
    read = time.perf_counter()
    solution = sb.solve(problem)
    solved = time.perf_counter()
    result = solution.to_dict(at=[[0] * size])
    times = (f"{seconds:.2f}" for seconds in (read - start, solved - read, time.perf_counter() - solved))
    bound = result.get("error_bound", {}).get("value", "")
    return name, size, len(models), *times, f"{result['error']['value']:.4g}", result.get("method", "exact"), bound


def rows():
    generator = np.random.default_rng(0)
    for size, count, shape, reject in GAUSSIAN:
        name = f"Gaussian, {shape} covariance" + ", rejection" * reject
        yield row(name, size, gaussians(size, count, shape, generator), reject)
    for size, count in BINARY:
        chances = np.round(generator.uniform(0.3, 0.7, (count, size)), 2).tolist()
        yield row("Binary features", size, [f"Bernoulli(p={each})" for each in chances])


if __name__ == "__main__":
    times = ("Read (s)", "Solve (s)", "JSON and one decision (s)")
    print_table(("Models", "d", "Classes", *times, "Error", "Method", "Error bound"), list(rows()))
