"""The steps from the densities of vectors to the boundaries between the actions."""

from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import Any

from sympy import And, Basic, Equivalent, Expr, Gt, ImmutableMatrix, Pow, S, exp, log, pi, sqrt

from symbayes.messages import say
from symbayes.notation.functions import symbol
from symbayes.notation.textbook import Chain, Det, Discriminant, InverseForm, Likelihood, Prior
from symbayes.problem.distribution import x
from symbayes.problem.vectors import BinaryFeatures, MultivariateNormal, coordinates
from symbayes.solver.claims import Claim, computed
from symbayes.solver.explain.names import Names
from symbayes.solver.forms import tidy
from symbayes.solver.vectors.binary import BinarySpace
from symbayes.solver.vectors.gaussian import GaussianSpace
from symbayes.solver.vectors.surfaces import Quadric
from symbayes.solver.working import equal, in_order, minus, over, plus, product, weighted_sum

# Past these, the working is too long to read, and only its results are given.
MAX_WORKED_DIMENSION = 5
MAX_WORKED_CLASSES = 4


def solves(matrix: ImmutableMatrix, vector: ImmutableMatrix, right: ImmutableMatrix) -> Basic:
    """That matrix·vector = right, row by row."""
    rows = zip(matrix.tolist(), right, strict=True)
    return in_order(And, [equal(weighted_sum(zip(row, vector, strict=True)), entry) for row, entry in rows])


def boundary_claims(names: Names) -> Iterator[Claim]:
    solution, space = names.solution, names.solution.space
    assert isinstance(space, GaussianSpace | BinarySpace)
    forms = [space.geometry.log_density(j) for j in range(len(names.models))] if is_short(names) else [None]
    if None in forms or solution.problem.samples not in (None, 1) or solution.costs is None:
        return
    for model in {one.cov: one for one in names.models if isinstance(one, MultivariateNormal)}.values():
        if not model.cov.is_diagonal():
            yield _inverse(model)
    for j, form in enumerate(filter(None, forms)):
        yield from _log_likelihood(names, j, form.formula)
    for one, other in space.geometry.neighbours(solution.costs, names.facts):
        if (margin := space.geometry.margin(solution.costs, one, other, names.facts)) is not None:
            yield _boundary(names, one, other, margin)


def _log_likelihood(names: Names, j: int, formula: Expr) -> Iterator[Claim]:
    solution, likelihood = names.solution, Likelihood(x, j + 1)
    model: Any = names.models[j]
    if isinstance(model, MultivariateNormal):
        offset, cov = minus(x, symbol(f"mu_{j + 1}")), symbol(f"Sigma_{j + 1}")
        terms = (InverseForm(offset, cov, offset), log(Det(cov)), product(names.free("d", "m"), log(2 * pi)))
        general = plus(product(-S.Half, term) for term in terms)
        reason = say(
            "The log-likelihood of {omega} is {formula}. Multiply it out.", omega=names.omega(j), formula=general
        )
    else:
        reason = say(
            "The features are independent, so their log-likelihoods under {omega} add up.", omega=names.omega(j)
        )
    yield Claim(Chain(log(likelihood, evaluate=False), formula), reason, definition=equal(likelihood, _density(model)))
    if solution.classes[j] in solution.extras.get("discriminant", {}) and not solution.problem.has_losses:
        reason = say("The discriminant of {omega} rises with its posterior.", omega=names.omega(j))
        logs = plus(log(factor, evaluate=False) for factor in (likelihood, Prior(j + 1)))
        found = solution.extras["discriminant"][solution.classes[j]]
        yield computed(reason, Discriminant(j + 1, x), logs, found, cites="zero-one-loss")


def _boundary(names: Names, one: int, other: int, margin: Quadric) -> Claim:
    solution, costs = names.solution, names.solution.costs or ()
    actions = {"one": names.action(one), "other": names.action(other)}
    if solution.problem.criterion == "min-error":
        sides = [Discriminant(one + 1, x), Discriminant(other + 1, x)]
        reason = say(
            "Subtract the discriminants. {one} is more probable than {other} where the difference is positive.",
            **actions,
        )
    else:
        savings = [tidy(theirs - ours) for ours, theirs in zip(costs[one], costs[other], strict=True)]
        favours, opposes = ([names.facts.known(saving) for saving in savings].index(sign) for sign in (1, -1))
        level = tidy(-savings[opposes] / savings[favours])
        sides = [Likelihood(x, favours + 1), weighted_sum([(level, Likelihood(x, opposes + 1))])]
        reason = say(
            "{one} is better than {other} where the likelihood ratio is high enough. Take logs of both sides.",
            **actions,
        )
    statement = in_order(Equivalent, [Gt(*sides, evaluate=False), Gt(margin.formula, 0, evaluate=False)])
    theorem = "gaussian-linear" if margin.W is None else "gaussian-quadratic"
    return Claim(statement, reason, theorem if solution.problem.kind == "vector" else None)


def is_short(names: Names) -> bool:
    return names.models[0].dimension <= MAX_WORKED_DIMENSION and len(names.models) <= MAX_WORKED_CLASSES


def _inverse(model: MultivariateNormal) -> Claim:
    reason = say(
        "The covariance matrix {cov} has the inverse {inverse}: multiply to check.",
        cov=model.cov,
        inverse=model.precision,
    )
    entries = (
        equal(weighted_sum(zip(model.cov[i, :], model.precision[:, k], strict=True)), S(int(i == k)))
        for i in range(model.dimension)
        for k in range(model.dimension)
    )
    return Claim(in_order(And, list(entries)), reason)


def _density(model: MultivariateNormal | BinaryFeatures) -> Expr:
    point = coordinates(model.dimension)
    if isinstance(model, BinaryFeatures):
        sides = (((p, bit), (1 - p, 1 - bit)) for p, bit in zip(model.p, point, strict=True))
        return product(*(Pow(*side, evaluate=False) for pair in sides for side in pair))
    offset = ImmutableMatrix(point) - model.mean
    squares = weighted_sum(
        (model.precision[i, i], offset[i] ** 2) if i == k else (2 * model.precision[i, k], offset[i], offset[k])
        for i, k in combinations_with_replacement(range(model.dimension), 2)
    )
    scale = (2 * pi) ** (S.Half * model.dimension) * sqrt(model.determinant)
    return over(exp(product(-S.Half, squares), evaluate=False), scale)
