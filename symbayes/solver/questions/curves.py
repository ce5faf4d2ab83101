"""Points for drawing the ROC curve, and the Bayes risk against the prior."""

from sympy import S

from symbayes.solver.facts import Facts
from symbayes.solver.questions.frontier import Frontier, frontier
from symbayes.solver.solution import Solution
from symbayes.solver.space import Table, Unsolved, ratio_costs

FIGURE_POINTS = 33
PRIOR_STEPS = 200

ERRORS = ratio_costs(S.One)  # the losses whose conditional risks are ε₁ and ε₂


def roc_points(solution: Solution) -> list[tuple[float, float]] | None:
    """(ε₂, 1 − ε₁) from (0, 0) to (1, 1), or None where there is no such curve to draw."""
    found = _frontier(solution, ERRORS)
    if found is None:
        return None
    return list(dict.fromkeys([(0.0, 0.0), *((point.second, 1 - point.first) for point in found.points), (1.0, 1.0)]))


def risk_points(solution: Solution) -> list[tuple[float, float]] | None:
    """(P(ω₁), the Bayes risk at that prior), or None where there is no such curve to draw."""
    if (found := _frontier(solution, tuple(action.losses for action in solution.problem.actions))) is None:
        return None
    priors = (step / PRIOR_STEPS for step in range(PRIOR_STEPS + 1))
    return [(p, min(p * point.first + (1 - p) * point.second for point in found.points)) for p in priors]


def _frontier(solution: Solution, losses: Table) -> Frontier | None:
    problem = solution.problem
    if len(problem.classes) != 2 or problem.parameters or problem.kind in ("likelihood", "posterior"):
        return None
    try:
        return frontier(solution.space, losses, Facts(), FIGURE_POINTS)
    except Unsolved:
        return None
