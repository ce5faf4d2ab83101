"""The probability that a given quadratic function of a Gaussian vector is positive."""

from collections.abc import Sequence

from sympy import Expr, Float, ImmutableMatrix, S

from symbayes.problem.distribution import Distribution
from symbayes.problem.matrices import dot
from symbayes.problem.vectors import MultivariateNormal, coordinates
from symbayes.solver.estimates.accuracy import need_numbers
from symbayes.solver.linear_forms import linear_form
from symbayes.solver.vectors.surfaces import Quadric


def read_quadric(formula: Expr, dimension: int) -> Quadric | None:
    """The formula's coefficients, if it is at most quadratic in the coordinates."""
    x = coordinates(dimension)
    form = linear_form(formula, lambda part: not part.has(*x), 2)
    constant, w = form.pop(S.One, S.Zero), ImmutableMatrix([form.pop(one, S.Zero) for one in x])
    if not form:
        return Quadric(None, w, constant)
    W = ImmutableMatrix(dimension, dimension, lambda i, j: form.get(x[i] * x[j], S.Zero) / (1 if i == j else 2))
    return Quadric(W, w, constant) if form.keys() <= {one * other for one in x for other in x} else None


def quadratic_masses(models: Sequence[Distribution], quadric: Quadric) -> tuple[list[Expr], list[Expr], float]:
    """Under each class, the chance that the quadric is positive and that it is negative, and their error bound."""
    import numpy as np

    from symbayes.solver.estimates.quadratic_form import QuadraticForm

    assert quadric.W is not None
    tails, bound = np.zeros((2, len(models))), 0.0
    for j, model in enumerate(models):
        for weight, part in model.components:
            assert isinstance(part, MultivariateNormal)
            # About the mean, the function is uᵀWu + slopeᵀu + level.
            slope = 2 * quadric.W * part.mean + quadric.w
            level = dot(quadric.W * part.mean + quadric.w, part.mean) + quadric.w0
            need_numbers(set().union(*(one.free_symbols for one in (weight, part.cov, quadric.W, slope, level))))
            root = np.linalg.cholesky(np.array(part.cov, dtype=float))
            squares, axes = np.linalg.eigh(root.T @ np.array(quadric.W, dtype=float) @ root)
            law = QuadraticForm(squares, axes.T @ root.T @ np.array(slope, dtype=float)[:, 0], float(level))
            sides = np.array([law.above(0), law.below(0)])
            tails[:, j] += float(weight) * sides
            bound = max(bound, law.relative_error * sides.min())
    return [Float(mass) for mass in tails[0]], [Float(mass) for mass in tails[1]], bound
