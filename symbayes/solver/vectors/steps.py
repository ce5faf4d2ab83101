"""The working for a rule on vectors, as claims for the kernel."""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement
from typing import Any

from sympy import And, Basic, Equivalent, Expr, Gt, ImmutableMatrix, Pow, S, exp, log, oo, pi, sqrt

from symbayes.messages import Message, say
from symbayes.notation.functions import symbol
from symbayes.notation.textbook import Chain, Det, Discriminant, InverseForm, Likelihood, Prior
from symbayes.problem.continuous import Normal
from symbayes.problem.distribution import x
from symbayes.problem.matrices import solved
from symbayes.problem.vectors import BinaryFeatures, MultivariateNormal, coordinates
from symbayes.solver.claims import Claim, computed
from symbayes.solver.explain import totals
from symbayes.solver.explain.masses import mass_claim
from symbayes.solver.explain.names import Names, in_order
from symbayes.solver.forms import tidy
from symbayes.solver.space import Span
from symbayes.solver.vectors.binary import BinarySpace
from symbayes.solver.vectors.normal import GaussianSpace
from symbayes.solver.vectors.statistic import Reduction
from symbayes.solver.vectors.surfaces import Quadric
from symbayes.solver.working import equal, minus, over, plus, product, weighted_sum, worked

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
    forms = [space.geometry.log_density(j) for j in range(len(names.models))] if _is_short(names) else [None]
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


def _is_short(names: Names) -> bool:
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


def error_claims(names: Names, statistic: Reduction | None) -> Iterator[Claim]:
    """Each class's error. `statistic` is the one number that the rule looks at, if there is one."""
    if statistic is None:
        yield from totals.region_masses(names, _by_patterns if names.solution.problem.kind == "binary" else _found)
        return
    y = names.free("y", "z")
    laws = statistic.unscaled_laws
    yield from _statistic_claims(names, statistic, y) if _is_short(names) else ()

    def mass(names: Names, name: Expr, j: int, actions: Sequence[int], value: Expr, reason: Message) -> Claim:
        shares = ((totals.share_of(names, cell, actions), _span(cell.where)) for cell in names.solution.cells)
        return mass_claim(
            name, laws[j], [part for part in shares if part[0] != 0], value, reason, names.facts, variable=y
        )

    yield from totals.region_masses(names, mass if _is_short(names) else _found)


def _statistic_claims(names: Names, statistic: Reduction, y: Expr) -> Iterator[Claim]:
    """That one number holds all that matters, and the parameters of its law."""
    models: Sequence[Any] = names.models
    if len(models) == 2 and (distance := names.solution.extras.get("mahalanobis")):
        shift = models[0].mean - models[1].mean
        sigma, weights, gap = symbol("Sigma"), symbol("w"), minus(symbol("mu_1"), symbol("mu_2"))
        w = solved(models[0].cov, shift).applyfunc(tidy)
        yield Claim(
            solves(models[0].cov, w, shift),
            say("The weights {w} solve {equation}.", w=w, equation=equal(product(sigma, weights), gap)),
        )
        reason = say(
            "The squared Mahalanobis distance {formula} is their product with that difference.",
            formula=InverseForm(gap, sigma, gap),
        )
        yield computed(
            reason, names.free("Delta", "r"), sqrt(weighted_sum(zip(w, shift, strict=True)), evaluate=False), distance
        )
    if statistic.shape == "radial":
        reason = say(
            "The rule depends only on this squared distance, which is a multiple of a χ² variable under each class."
        )
    else:
        reason = say("The rule depends only on this linear function, which is normal under each Gaussian.")
    yield Claim(equal(y, statistic.formula), reason, definition=equal(y, statistic.formula))
    w = [statistic.formula.diff(one) for one in coordinates(models[0].dimension)]
    for j, (model, law) in enumerate(zip(models, statistic.unscaled_laws, strict=True)):
        if isinstance(law, Normal):
            spread = weighted_sum((w[i], model.cov[i, k], w[k]) for i in range(len(w)) for k in range(len(w)))
            samples = names.solution.problem.samples
            mean = plus(product(*pair) for pair in zip(w, model.mean, strict=True))
            reason = say("Under {omega}, the mean of {y} is", omega=names.omega(j), y=y)
            yield computed(reason, names.free(f"m_{j + 1}", f"a_{j + 1}"), mean, law.mean)
            if j == 0 or model.cov != models[0].cov:
                variance = spread if samples is None else over(spread, samples)
                yield computed(say("Its variance is"), names.free(f"v_{j + 1}", f"b_{j + 1}"), variance, law.sd**2)


def _span(where: Any) -> Span:
    """The range of the statistic that a cell's condition states."""
    if isinstance(where, Span):
        return where
    ends = {relation.rel_op: relation.rhs for relation in And.make_args(where) if relation.is_Relational}
    return Span(ends.get(">", -oo), ends.get("<", oo))


def _by_patterns(names: Names, name: Expr, j: int, actions: Sequence[int], value: Expr, reason: Message) -> Claim:
    model = names.models[j]
    cells: Sequence[Any] = names.solution.cells
    if (
        not isinstance(model, BinaryFeatures)
        or not isinstance(cells[0].where, tuple)
        or model.dimension > MAX_WORKED_DIMENSION
    ):
        return _found(names, name, j, actions, value, reason)
    terms = (
        (totals.share_of(names, cell, actions), *(p if bit else 1 - p for p, bit in zip(model.p, pattern, strict=True)))
        for cell in cells
        for pattern in cell.where
    )
    return computed(reason, name, weighted_sum(terms), value)


def _found(names: Names, name: Expr, j: int, actions: Sequence[int], value: Expr, reason: Message) -> Claim:
    """A probability that the solver found, with no working short enough to show."""
    return Claim(worked(name, value), reason, result=(name, value), beyond_kernel=True)
