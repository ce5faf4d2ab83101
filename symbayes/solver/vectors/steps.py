"""The working for a rule on vectors, as claims for the kernel."""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement
from typing import Any

from sympy import And, Basic, Equivalent, Expr, Gt, ImmutableMatrix, Pow, S, exp, log, oo, pi, sqrt

from symbayes.messages import Message, say
from symbayes.notation.textbook import Chain, Discriminant, Likelihood, Prior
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
from symbayes.solver.working import equal, over, plus, product, weighted_sum, worked

# Past these, the working is too long to read, and only its results are given.
MAX_WORKED_DIMENSION = 5
MAX_WORKED_CLASSES = 4
MAX_WORKED_PATTERNS = 16


def solves(matrix: ImmutableMatrix, vector: ImmutableMatrix, right: ImmutableMatrix) -> Basic:
    """That matrix·vector = right, row by row."""
    rows = zip(matrix.tolist(), right, strict=True)
    return in_order(And, [equal(weighted_sum(zip(row, vector, strict=True)), entry) for row, entry in rows])


def boundary_claims(names: Names) -> Iterator[Claim]:
    solution, space = names.solution, names.solution.space
    assert isinstance(space, GaussianSpace | BinarySpace)
    geometry = space.geometry
    forms = [geometry.log_density(j) for j in range(len(names.models))] if _is_short(names) else [None]
    if None in forms or solution.problem.samples not in (None, 1) or solution.costs is None:
        return
    models: Sequence[Any] = names.models
    for model in {one.cov: one for one in models if isinstance(one, MultivariateNormal)}.values():
        if not model.cov.is_diagonal():
            yield _inverse(model)
    for j, (model, form) in enumerate(zip(models, forms, strict=True)):
        likelihood = Likelihood(x, j + 1)
        yield Claim(
            Chain(log(likelihood, evaluate=False), form.formula),
            say("Take the log of the likelihood of {omega}, and multiply out.", omega=names.omega(j)),
            definition=equal(likelihood, _density(model)),
        )
        if (
            found := solution.extras.get("discriminant", {}).get(solution.classes[j])
        ) and not solution.problem.has_losses:
            reason = say("The discriminant of {omega} rises with its posterior.", omega=names.omega(j))
            general = plus(log(factor, evaluate=False) for factor in (likelihood, Prior(j + 1)))
            yield computed(reason, Discriminant(j + 1, x), general, found, cites="zero-one-loss")
    for one, other in geometry.neighbours(solution.costs, names.facts):
        if (margin := geometry.margin(solution.costs, one, other, names.facts)) is not None:
            costs = (
                weighted_sum((cost, Likelihood(x, j)) for j, cost in enumerate(solution.costs[i], 1))
                for i in (other, one)
            )
            statement = Equivalent(Gt(*costs, evaluate=False), Gt(margin.formula, 0, evaluate=False), evaluate=False)
            reason = say(
                "{one} beats {other} on one side of their boundary: take logs, and subtract.",
                one=names.action(one),
                other=names.action(other),
            )
            gaussian = "gaussian-linear" if margin.W is None else "gaussian-quadratic"
            yield Claim(statement, reason, gaussian if solution.problem.kind == "vector" else None)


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
        w = solved(models[0].cov, shift).applyfunc(tidy)
        yield Claim(
            solves(models[0].cov, w, shift), say("The covariance matrix times {w} is the difference of the means.", w=w)
        )
        reason = say("That vector's product with the difference is the squared Mahalanobis distance.")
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


def _span(where: Any) -> Span:
    """The range of the statistic that a cell's condition states."""
    if isinstance(where, Span):
        return where
    ends = {relation.rel_op: relation.rhs for relation in And.make_args(where) if relation.is_Relational}
    return Span(ends.get(">", -oo), ends.get("<", oo))


def _by_patterns(names: Names, name: Expr, j: int, actions: Sequence[int], value: Expr, reason: Message) -> Claim:
    model, cells = names.models[j], names.solution.cells
    if (
        not isinstance(model, BinaryFeatures)
        or not isinstance(cells[0].where, tuple)
        or 2**model.dimension > 2 * MAX_WORKED_PATTERNS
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
