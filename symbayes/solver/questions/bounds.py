"""The Bhattacharyya and Chernoff bounds on the least probability of error.

Since min(a, b) ≤ a^s b^(1−s), that error is at most P(ω₁)^s P(ω₂)^(1−s) ∫ p₁^s p₂^(1−s) dx for every s from 0 to 1.
"""

from collections.abc import Callable, Iterator
from typing import Any

from sympy import Expr, Float, Le, S, exp, oo, polygamma, sqrt

from symbayes.messages import InputError, say
from symbayes.problem.distribution import x
from symbayes.solver.claims import Claim, computed
from symbayes.solver.explain.names import Names
from symbayes.solver.explain.spans import within
from symbayes.solver.facts import Facts
from symbayes.solver.forms import ln, tidy
from symbayes.solver.linear_forms import form_in_x
from symbayes.solver.numbers import Enclosed, value
from symbayes.solver.questions.answer import Answer, stated
from symbayes.solver.questions.needs import no_text, priors_of, two_classes, whole_models
from symbayes.solver.questions.overlap import closed_overlap, halfway, numeric_overlap
from symbayes.solver.roots import Root
from symbayes.solver.solution import Solution
from symbayes.solver.space import Span
from symbayes.solver.working import brief, equal, given, over, plus, product, weighted_sum, worked

EDGE = 1e-12  # s keeps this far inside its range, since 0^0 has no value
NUMERIC_DIGITS = 7
_EULER = {S.EulerGamma: -polygamma(0, 1, evaluate=False)}  # the form in which it can be enclosed


def answer(solution: Solution, text: str | None) -> Answer:
    problem = solution.problem
    no_text(text)
    two_classes(problem)
    whole_models(problem)
    priors, samples = priors_of(solution), problem.samples or S.One
    if 0 in priors:
        raise InputError(say("One prior is 0, so the least error is 0."))
    one, other = (each.model for each in problem.classes)
    half, general = (closed_overlap(one, other, s) for s in (S.Half, x))
    if general is None and not problem.parameters:
        overlap = numeric_overlap(one, other)
        half = Float(overlap(0.5)) if half is None else half
    if half is None:
        raise InputError(say("The bounds have no closed form here. Give the free parameters values."))
    if half == -oo:
        raise InputError(say("The classes do not overlap, so the least error is 0."))
    distance = tidy(-samples * half)
    results = {"distance": distance, "bhattacharyya": tidy(sqrt(priors[0] * priors[1])) * exp(-distance)}
    if half.has(Float):
        results = {name: number.evalf() for name, number in results.items()}
    lines = [
        say("The Bhattacharyya distance is {value}.", value=stated(distance)),
        say("The Bhattacharyya bound on the least error is {value}.", value=stated(results["bhattacharyya"])),
    ]
    if general is not None:
        best = _least(x * ln(priors[0] / priors[1]) + ln(priors[1]) + samples * general, Facts(solution.assumptions))
    else:
        best = None if problem.parameters else _least_numerically(overlap, priors, int(samples))
    if best is None:
        lines.append(say("The Chernoff bound has no closed form here. Give the free parameters values to get it."))
    else:
        results["s"], results["chernoff"] = best
        lines.append(
            say(
                "The Chernoff bound is {value}, with the exponent {s} on the first class.",
                value=stated(best[1]),
                s=brief(best[0]),
            )
        )
    if general is None:
        lines.append(say("The overlap is worked out numerically, to about {digits} digits.", digits=NUMERIC_DIGITS))
    return Answer(
        say("Bounds on the error"), results, tuple(lines), tuple(_claims(solution, half, results)), solution.assumptions
    )


def _least(exponent: Expr, facts: Facts) -> tuple[Expr, Expr] | None:
    """The s, written x, at which a convex exponent is least from 0 to 1, and the bound there."""
    slope = exponent.diff(x)
    at_start, at_end = (facts.known(slope.xreplace({x: end}).xreplace(_EULER)) for end in (S.Zero, S.One))
    if at_start in (0, 1) or at_end in (0, -1):
        s = S(int(at_start not in (0, 1)))
    elif None in (at_start, at_end):
        return None
    elif (form := form_in_x(slope)).keys() <= {x, S.One}:
        s = tidy(-form.get(S.One, S.Zero) / form[x])
    elif tidy(slope.xreplace({x: S.Half})) == 0:
        s = S.Half
    elif slope.free_symbols == {x}:
        s = Enclosed(Root(slope, S.Zero, S.One, 1))
        return s, exp(exponent.xreplace({x: s}))
    else:
        return None
    return s, exp(tidy(exponent.xreplace({x: s})))


def _least_numerically(overlap: Callable[[float], float], priors: tuple[Expr, ...], samples: int) -> tuple[Expr, Expr]:
    from scipy.optimize import minimize_scalar

    first, second = (value(ln(prior)) for prior in priors)

    def exponent(s: float) -> float:
        return s * first + (1 - s) * second + samples * overlap(s)

    inside = minimize_scalar(exponent, bounds=(EDGE, 1 - EDGE), method="bounded", options={"xatol": 1e-8}).x
    s = min((inside, EDGE, 1 - EDGE), key=exponent)
    return Float(round(s, 5)), exp(Float(exponent(s)))


def _claims(solution: Solution, half: Expr, results: dict[str, Expr]) -> Iterator[Claim]:
    names, samples = Names(solution), solution.problem.samples or S.One
    distance, bound = names.free("k", "kappa"), names.free("B", "U")
    models: list[Any] = [one.model for one in solution.problem.classes]
    if (blend := halfway(*models)) is not None:
        first, second, third = (one.pieces[0].log_density for one in (*models, blend))
        reason = say("The geometric mean of the two densities is a multiple of another density, whose integral is 1.")
        identity = equal(over(plus((first, second)), S(2)), plus((third, half)))
        yield Claim(given(within(x, [Span(blend.pieces[0].low, blend.pieces[0].high)]), identity), reason)
    reason = say(
        "The Bhattacharyya distance {name} is minus the log of the integral of the geometric mean.", name=distance
    )
    yield computed(reason, distance, weighted_sum([(S.NegativeOne, samples, half)]), results["distance"])
    formula = product(sqrt(product(*priors_of(solution)), evaluate=False), exp(-distance))
    reason = say("With the priors, it gives the Bhattacharyya bound {name}.", name=bound)
    yield computed(reason, bound, formula, results["bhattacharyya"], cites="bhattacharyya-bound")
    if "chernoff" in results and results["s"] != S.Half:
        chernoff = names.free("C", "V")
        reason = say("The best exponent, {s}, gives the Chernoff bound {name}.", s=brief(results["s"]), name=chernoff)
        least = results["chernoff"]
        yield Claim(worked(chernoff, least), reason, result=(chernoff, least), beyond_kernel=True)
        below = Le(least if least.has(Float) else chernoff, results["bhattacharyya"], evaluate=False)
        yield Claim(below, say("The best exponent can only improve on one half."), trials=({},), beyond_kernel=True)
