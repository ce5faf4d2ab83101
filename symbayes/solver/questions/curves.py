"""Points for drawing the ROC curve, and the Bayes risk against the prior."""

import math
from collections.abc import Iterable, Iterator

from sympy import Expr, Rational, S

from symbayes.solver.facts import Facts
from symbayes.solver.numbers import value
from symbayes.solver.questions.frontier import Frontier, frontier
from symbayes.solver.solution import Solution
from symbayes.solver.space import Table, Unsolved, ratio_costs

FIGURE_POINTS = 30
SMALL_ERROR = 1e-2  # below it, a figure needs a log axis
PRIOR_STEPS = 200

ERRORS = ratio_costs(S.One)  # the losses whose conditional risks are ε₁ and ε₂


def roc_points(solution: Solution) -> list[tuple[float, float]] | None:
    """(ε₂, 1 − ε₁) from (0, 0) to (1, 1), or None where there is no such curve to draw."""
    found = _frontier(solution, ERRORS, _tail_weights(solution))
    if found is None:
        return None
    return list(dict.fromkeys([(0.0, 0.0), *((point.second, 1 - point.first) for point in found.points), (1.0, 1.0)]))


def risk_points(solution: Solution) -> list[tuple[float, float]] | None:
    """(P(ω₁), the Bayes risk at that prior), or None where there is no such curve to draw."""
    if (found := _frontier(solution, tuple(action.losses for action in solution.problem.actions))) is None:
        return None
    priors = (step / PRIOR_STEPS for step in range(PRIOR_STEPS + 1))
    return [(p, min(p * point.first + (1 - p) * point.second for point in found.points)) for p in priors]


def _tail_weights(solution: Solution) -> Iterator[Expr]:
    """Where the solution has a small error: thresholds evenly in log, up to its own and across the whole tail."""
    errors = [value(error) for error in (solution.class_error or {}).values() if error.is_number]
    least = min(filter(None, errors), default=1.0)
    if least < SMALL_ERROR:
        own = solution.threshold
        cut = math.log(size) if own is not None and own.is_finite and 0 < (size := value(own)) < math.inf else 0.0
        cuts = [cut * step / 8 for step in range(11)] + [math.log(least) * step / 2 for step in range(-8, 9)]
        yield from (1 / (1 + Rational(f"{math.exp(one):.6g}")) for one in cuts if abs(one) < 700)


def _frontier(solution: Solution, losses: Table, weights: Iterable[Expr] = ()) -> Frontier | None:
    problem = solution.problem
    if len(problem.classes) != 2 or problem.parameters or problem.kind in ("likelihood", "posterior"):
        return None
    try:
        return frontier(solution.space, losses, Facts(), FIGURE_POINTS, weights)
    except Unsolved:
        return None
