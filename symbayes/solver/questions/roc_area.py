"""The area under the ROC curve: the chance that a draw from ω₁ has a higher likelihood ratio than one from ω₂."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from sympy import Add, And, Expr, Float, Function, Integral, Lambda, Le, S, Symbol, log, oo, sqrt

from symbayes.messages import say
from symbayes.notation.functions import Phi, beta_I, symbol
from symbayes.problem.antiderivative import antiderivative, value_at
from symbayes.problem.continuous import Gamma, Normal
from symbayes.problem.distribution import x
from symbayes.problem.problem import Problem
from symbayes.problem.stretches import Stretch
from symbayes.solver.claims import Claim, computed
from symbayes.solver.estimates.accuracy import rounded_up
from symbayes.solver.facts import Facts
from symbayes.solver.forms import tidy
from symbayes.solver.numbers import compact
from symbayes.solver.questions.curves import ERRORS
from symbayes.solver.questions.frontier import frontier
from symbayes.solver.questions.needs import summary_laws
from symbayes.solver.questions.variants import bare
from symbayes.solver.solution import Solution
from symbayes.solver.working import over, product, weighted_sum, worked

AREA_POINTS = 62
MAX_WRITTEN_TRAPEZOIDS = 12

AUC = symbol("AUC")


@dataclass(frozen=True)
class Area:
    value: Expr
    claims: tuple[Claim, ...]
    bound: Expr | None = None  # on its error, if it is not exact


def curve_area(solution: Solution, detection: Expr | None, alpha: Expr) -> Area | None:
    """`detection` is the curve as a formula in `alpha`, if it has one."""
    facts = Facts(solution.assumptions)
    if found := _of_laws(solution.problem, facts) or _of_curve(detection, alpha, facts):
        return found
    if bare(solution.problem).changed(actions=()).parameters:
        return None
    curve = frontier(solution.space, ERRORS, facts, AREA_POINTS)
    corners = [(S.Zero, S.Zero), *((one.exact[1], 1 - one.exact[0]) for one in curve.points), (S.One, S.One)]
    if not any(curve.gaps) and all(one.is_Rational for corner in corners for one in corner):
        return polygon_area(corners)
    points = [(0.0, 0.0), *((one.second, 1 - one.first) for one in curve.points), (1.0, 1.0)]
    least, slack = sum((b[0] - a[0]) * (a[1] + b[1]) / 2 for a, b in pairwise(points)), sum(curve.gaps)
    reason = say("The curve is concave, so its area, AUC, is between those under its chords and under its tangents.")
    between = And(Le(Float(least), AUC), Le(AUC, Float(least + slack)), evaluate=False)
    # A parabola fills two thirds of the triangle between its chord and its tangents.
    return Area(Float(least + 2 * slack / 3), (Claim(between, reason, "roc-slope"),), rounded_up(2 * slack / 3 + 1e-8))


def _of_laws(problem: Problem, facts: Facts) -> Area | None:
    first, second = summary_laws(problem) or (None, None)
    if isinstance(first, Normal) and isinstance(second, Normal) and first.sd == second.sd:
        side = facts.known(gap := first.mean - second.mean)
        gap = abs(gap) if side is None else side * gap
        general, found = Phi(over(gap, product(sqrt(2), first.sd))), Phi(tidy(gap / (sqrt(2) * first.sd)))
        reason = say(
            "The area AUC is the chance that one draw of the statistic exceeds another. Their difference is normal."
        )
    elif isinstance(first, Gamma) and isinstance(second, Gamma) and first.shape == second.shape:
        larger = first.rate if facts.compare(first.rate, second.rate) > 0 else second.rate
        general, found = over(larger, first.rate + second.rate), tidy(larger / (first.rate + second.rate))
        if first.shape != 1:
            general, found = (beta_I(first.shape, first.shape, share) for share in (general, found))
        reason = say(
            "The area AUC is the chance that one gamma draw exceeds another, and its share of their sum is beta."
        )
    else:
        return None
    return Area(found, (computed(reason, AUC, general, found),))


def _of_curve(detection: Expr | None, alpha: Expr, facts: Facts) -> Area | None:
    if (
        detection is None
        or not isinstance(alpha, Symbol)
        or any(one.func is not log for one in detection.atoms(Function))
    ):
        return None
    stretch = Stretch(S.Zero, S.One, detection.xreplace({alpha: x}), facts.assumptions)
    if (primitive := antiderivative(stretch)) is None:
        return None
    found = tidy(value_at(primitive, stretch, S.One) - value_at(primitive, stretch, S.Zero))
    if found.has(S.NaN, oo):
        return None
    links = (Integral(detection, (alpha, 0, 1)), found)
    return Area(
        found,
        (
            computed(
                say("The area under the curve, AUC, is its integral."),
                AUC,
                *links,
                antiderivatives=(Lambda(x, primitive),),
            ),
        ),
    )


def polygon_area(corners: Sequence[tuple[Expr, Expr]]) -> Area:
    strips = [(b[0] - a[0], (a[1] + b[1]) / 2) for a, b in pairwise(corners)]
    found = compact(Add(*(width * height for width, height in strips)))
    reason = say("The curve is straight between its corners: its area, AUC, is a sum of trapezoids.")
    if len(strips) > MAX_WRITTEN_TRAPEZOIDS:
        return Area(found, (Claim(worked(AUC, found), reason, result=(AUC, found), beyond_kernel=True),))
    return Area(found, (computed(reason, AUC, weighted_sum(strips), found),))
