"""The steps from the regions of a rule on vectors to each class's error."""

from collections.abc import Iterator, Sequence
from typing import Any

from sympy import And, Expr, oo, sqrt

from symbayes.messages import Message, say
from symbayes.notation.functions import symbol
from symbayes.notation.textbook import InverseForm
from symbayes.problem.continuous import Normal
from symbayes.problem.matrices import solved
from symbayes.problem.vectors import BinaryFeatures, coordinates
from symbayes.solver.claims import Claim, computed
from symbayes.solver.explain import totals
from symbayes.solver.explain.masses import mass_claim
from symbayes.solver.explain.names import Names
from symbayes.solver.explain.vector_boundaries import MAX_WORKED_DIMENSION, is_short, solves
from symbayes.solver.forms import tidy
from symbayes.solver.space import Span
from symbayes.solver.vectors.gaussian import GaussianSpace
from symbayes.solver.vectors.statistic import Reduction
from symbayes.solver.working import equal, minus, over, plus, product, weighted_sum, worked


def best_rule_claims(names: Names) -> Iterator[Claim]:
    space = names.solution.space
    return error_claims(names, space.reduction if isinstance(space, GaussianSpace) else None)


def error_claims(names: Names, statistic: Reduction | None) -> Iterator[Claim]:
    """Each class's error. `statistic` is the one number that the rule looks at, if there is one."""
    if statistic is None:
        yield from totals.region_masses(names, _by_patterns if names.solution.problem.kind == "binary" else _found)
        return
    y = names.free("y", "z")
    laws = statistic.unscaled_laws
    yield from _statistic_claims(names, statistic, y) if is_short(names) else ()

    def mass(names: Names, name: Expr, j: int, actions: Sequence[int], value: Expr, reason: Message) -> Claim:
        shares = ((totals.share_of(names, cell, actions), _span(cell.where)) for cell in names.solution.cells)
        return mass_claim(
            name, laws[j], [part for part in shares if part[0] != 0], value, reason, names.facts, variable=y
        )

    yield from totals.region_masses(names, mass if is_short(names) else _found)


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
